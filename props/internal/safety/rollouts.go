package safety

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/invariant"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/props/internal/model"
)

// testClient is the actor of a test's own client, which is never taken for a controller.
const testClient = "user"

// A rollout is what is remembered of one workload.
type rollout struct {
	controller string    // a user's, if one makes the pods
	resizedAt  time.Time // when its bounds last changed
	rescaledAt time.Time // when it was last scaled in proportion
	// The nodes on which a DaemonSet's controller has taken the only available pod, or put a second, and no new one is Ready.
	vacated, doubled sets.Set[string]
}

type rollouts struct {
	store  *store.Store
	report func(invariant.Breach)
	byUID  map[types.UID]*rollout
}

// Rollouts finds a step of a rollout that takes a workload past its bounds. It judges only
// what the controller does: pods that crash, are evicted or are deleted by others are not its doing.
func Rollouts(c invariant.Cluster, report func(invariant.Breach)) error {
	r := &rollouts{store: c.Store, report: report, byUID: map[types.UID]*rollout{}}
	followWorkloads(c, r, func(d *appsv1.Deployment) [2]int { least, most := bounds(d); return [2]int{least, most} })
	followWorkloads(c, r, func(s *appsv1.StatefulSet) [3]int { a, b, c := model.Ordinals(s); return [3]int{a, b, c} })
	followWorkloads(c, r, func(ds *appsv1.DaemonSet) [2]intstr.IntOrString {
		a, b := daemonLimits(ds)
		return [2]intstr.IntOrString{a, b}
	})
	model.Follow(c.Engine, func(write *trace.Entry, old, now *appsv1.ReplicaSet) {
		if now != nil && write.Subresource != "status" && r.judgeable(write) {
			r.resized(write, old, now)
		}
	})
	model.Follow(c.Engine, r.podChanged)
	return nil
}

func followWorkloads[T kinds.Object, B comparable](c invariant.Cluster, r *rollouts, boundsOf func(T) B) {
	model.Follow(c.Engine, func(write *trace.Entry, old, now T) {
		switch {
		case write.Old != nil && write.New == nil:
			delete(r.byUID, old.GetUID())
		case write.Old == nil:
			r.byUID[now.GetUID()] = &rollout{}
		case write.Subresource != "status" && boundsOf(old) != boundsOf(now):
			r.byUID[now.GetUID()].resizedAt = write.Time
		}
	})
}

// judgeable is false for fixtures, and while the store is ahead of the write.
func (r *rollouts) judgeable(write *trace.Entry) bool {
	return write.Verb != trace.Add && write.Revision == r.store.Revision()
}

// excused reports whether the workload's bounds are void, or so new that a user's controller may not know them.
func (r *rollouts) excused(write *trace.Entry, workload kinds.Object) bool {
	return workload.GetDeletionTimestamp() != nil || !write.Simulated && write.Time.Before(r.byUID[workload.GetUID()].resizedAt.Add(model.Lag))
}

func (r *rollouts) breach(write *trace.Entry, workload kinds.Object, format string, args ...any) {
	r.report(invariant.Breach{Write: *write, Object: workload, Message: write.Actor + " " + fmt.Sprintf(format, args...)})
}

// bounds returns the fewest available pods and the most pods that a Deployment may have in a rollout.
func bounds(d *appsv1.Deployment) (least, most int) {
	replicas, quarter := model.Replicas(d.Spec.Replicas), ptr.To(intstr.FromString("25%"))
	if d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		return 0, replicas
	}
	rolling := ptr.Deref(d.Spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
	surge, unavailable := model.Scaled(cmp.Or(rolling.MaxSurge, quarter), replicas, true), model.Scaled(cmp.Or(rolling.MaxUnavailable, quarter), replicas, false)
	if surge == 0 {
		unavailable = max(1, unavailable)
	}
	return replicas - unavailable, replicas + surge
}

// resized judges the write of a Deployment's ReplicaSet by the statuses, which are all that a controller goes by.
func (r *rollouts) resized(write *trace.Entry, old, now *appsv1.ReplicaSet) {
	d, ok := model.Controller[*appsv1.Deployment](r.store, now)
	if !ok {
		return
	}
	state, from, to := r.byUID[d.UID], 0, model.Replicas(now.Spec.Replicas)
	others := slices.DeleteFunc(store.ViewOf[*appsv1.ReplicaSet](r.store).ControlledBy(d), func(rs *appsv1.ReplicaSet) bool { return rs == now })
	if old != nil {
		from = model.Replicas(old.Spec.Replicas)
	}
	if old != nil && model.SizedForAnother(old, d) || slices.ContainsFunc(others, func(rs *appsv1.ReplicaSet) bool { return model.SizedForAnother(rs, d) }) {
		state.rescaledAt = write.Time
	}
	if from == to || d.Spec.Paused || state.rescaledAt.Equal(write.Time) || r.excused(write, d) {
		return
	}
	own := int(now.Status.AvailableReplicas)
	total, available := to, min(own, to)
	for _, rs := range others {
		total, available = total+model.Replicas(rs.Spec.Replicas), available+int(rs.Status.AvailableReplicas)
	}
	switch least, most := bounds(d); {
	case to > from && d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType && slices.ContainsFunc(others, r.hasPods):
		r.breach(write, d, "scaled %s up to %d before the old pods had stopped, which Recreate forbids", now.Name, to)
	case to > from && total > most && total > to:
		r.breach(write, d, "scaled %s up to %d, which makes %d pods where maxSurge allows %d", now.Name, to, total, most)
	case to < min(from, own) && available < least && (total > to || !equality.Semantic.DeepEqual(now.Spec.Template.Spec.DeepCopy(), d.Spec.Template.Spec.DeepCopy())):
		r.breach(write, d, "scaled %s down to %d, which leaves %d available pods where maxUnavailable needs %d", now.Name, to, available, least)
	}
}

func (r *rollouts) hasPods(rs *appsv1.ReplicaSet) bool {
	return slices.ContainsFunc(store.ViewOf[*corev1.Pod](r.store).ControlledBy(rs), func(pod *corev1.Pod) bool { return !model.Finished(pod) })
}

func (r *rollouts) podChanged(write *trace.Entry, old, now *corev1.Pod) {
	pod := cmp.Or(now, old)
	state := r.byUID[store.ControllerUID(pod)]
	if state == nil || !r.judgeable(write) {
		return
	}
	if old == nil && !write.Simulated && write.Actor != testClient {
		state.controller = write.Actor
	}
	if model.Healthy(now) && !model.Healthy(old) {
		state.vacated.Delete(now.Spec.NodeName)
		state.doubled.Delete(now.Spec.NodeName)
	}
	deleted := model.Healthy(old) && !model.Finished(old) && (now == nil || now.DeletionTimestamp != nil)
	if old != nil && !deleted || deleted && model.Condition(old, corev1.DisruptionTarget).Status == corev1.ConditionTrue {
		return
	}
	byController := func(builtIn string) bool { return write.Actor == builtIn || write.Actor == state.controller }
	if set, ok := model.Controller[*appsv1.StatefulSet](r.store, pod); ok && deleted && byController("statefulset-controller") && !r.excused(write, set) {
		r.ordinalTaken(write, set, old)
	}
	if ds, ok := model.Controller[*appsv1.DaemonSet](r.store, pod); ok && byController("daemonset-controller") && !r.excused(write, ds) {
		if deleted {
			r.daemonTaken(write, ds, old)
		} else {
			r.daemonAdded(write, ds, now)
		}
	}
}

// ordinalTaken judges the deletion of a StatefulSet's healthy pod. It waits for those above it or, under OrderedReady, for all.
func (r *rollouts) ordinalTaken(write *trace.Entry, set *appsv1.StatefulSet, pod *corev1.Pod) {
	first, partition, end := model.Ordinals(set)
	ordinal, err := strconv.Atoi(strings.TrimPrefix(pod.Name, set.Name+"-"))
	switch {
	case err != nil || ordinal < first || ordinal >= end:
		return
	case ordinal < partition:
		r.breach(write, set, "deleted pod %s, which its update strategy leaves alone", pod.Name)
		return
	case set.Spec.PodManagementPolicy == appsv1.ParallelPodManagement:
		first = ordinal
	}
	spare := 0
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		spare = max(1, model.Scaled(rolling.MaxUnavailable, model.Replicas(set.Spec.Replicas), true)) - 1
	}
	pods := store.ViewOf[*corev1.Pod](r.store)
	for i := first; i < end; i++ {
		if name := set.Name + "-" + strconv.Itoa(i); i != ordinal && !model.Healthy(pods.Get(store.Key{Namespace: set.Namespace, Name: name})) {
			if spare--; spare < 0 {
				r.breach(write, set, "deleted pod %s while %s was not Ready", pod.Name, name)
				return
			}
		}
	}
}
