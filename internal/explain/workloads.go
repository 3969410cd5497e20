package explain

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/jobstate"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// A workload is what the kinds that run pods have in common.
type workload struct {
	kinds.Object
	template *corev1.PodTemplateSpec
	wanted   int
	state    string // follows its name in a sentence
	well     bool
	minReady int32
	refusal  string        // of its latest pod, from its conditions
	pods     []*corev1.Pod // that it controls itself
}

func readyOf(ready int32, wanted *int32) (n int, state string, well bool) {
	want := ptr.Deref(wanted, 1)
	return int(want), fmt.Sprintf("has %d of %d ready", ready, want), ready >= want
}

// workloadOf returns nil for another kind.
func (x *Explainer) workloadOf(obj kinds.Object) *workload {
	w := withoutPods(obj)
	if w != nil {
		w.pods = store.Sort(x.pods.ControlledBy(obj))
	}
	return w
}

func withoutPods(obj kinds.Object) *workload {
	w := &workload{Object: obj}
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		want, status := ptr.Deref(obj.Spec.Replicas, 1), &obj.Status
		w.template, w.minReady, w.state = &obj.Spec.Template, obj.Spec.MinReadySeconds, fmt.Sprintf("has %d of %d available", status.AvailableReplicas, want)
		if w.well = status.AvailableReplicas >= want && status.UpdatedReplicas >= want && status.Replicas <= status.UpdatedReplicas; status.Replicas > status.UpdatedReplicas {
			w.state += fmt.Sprintf(", %d up to date", status.UpdatedReplicas)
		}
	case *appsv1.ReplicaSet:
		w.template = &obj.Spec.Template
		w.wanted, w.state, w.well = readyOf(obj.Status.ReadyReplicas, obj.Spec.Replicas)
		for _, c := range obj.Status.Conditions {
			w.refusal = c.Message
		}
	case *corev1.ReplicationController:
		w.template = cmp.Or(obj.Spec.Template, &corev1.PodTemplateSpec{})
		w.wanted, w.state, w.well = readyOf(obj.Status.ReadyReplicas, obj.Spec.Replicas)
		for _, c := range obj.Status.Conditions {
			w.refusal = c.Message
		}
	case *appsv1.StatefulSet:
		w.template, w.minReady = &obj.Spec.Template, obj.Spec.MinReadySeconds
		w.wanted, w.state, w.well = readyOf(obj.Status.ReadyReplicas, obj.Spec.Replicas)
	case *appsv1.DaemonSet:
		w.template, w.minReady = &obj.Spec.Template, obj.Spec.MinReadySeconds
		w.wanted, w.state, w.well = readyOf(obj.Status.NumberReady, &obj.Status.DesiredNumberScheduled)
		w.well = w.well && (obj.Status.ObservedGeneration > 0 || obj.Generation == 0)
	case *batchv1.Job:
		w.template, w.state = &obj.Spec.Template, fmt.Sprintf("has %d active, %d succeeded and %d failed", obj.Status.Active, obj.Status.Succeeded, obj.Status.Failed)
		w.well = jobstate.Condition(obj, batchv1.JobComplete, batchv1.JobSuccessCriteriaMet) != nil
	default:
		return nil
	}
	return w
}

// workloadsUnder returns the workloads whose pods a budget selects. It looks up the pods of no others.
func (x *Explainer) workloadsUnder(g guard) (selected []*workload) {
	if _, listed := x.workloads[g.Namespace]; !listed {
		x.workloads[g.Namespace] = nil
		for _, resource := range [...]*kinds.Resource{kinds.For[*appsv1.ReplicaSet](), kinds.For[*appsv1.StatefulSet](), kinds.For[*appsv1.DaemonSet](), kinds.For[*corev1.ReplicationController]()} {
			for _, obj := range store.Sort(x.engine.Store.Table(resource).Select(store.Query{Namespace: g.Namespace})) {
				x.workloads[g.Namespace] = append(x.workloads[g.Namespace], withoutPods(obj))
			}
		}
	}
	for _, w := range x.workloads[g.Namespace] {
		if g.selector.Matches(labels.Set(w.template.Labels)) {
			selected = append(selected, x.workloadOf(w.Object))
		}
	}
	return selected
}

// absent counts the pods that the workload has yet to make.
func (w *workload) absent() int {
	absent := w.wanted
	for _, pod := range w.pods {
		if podstate.Active(pod) || keepsItsPlace(pod) {
			absent--
		}
	}
	return absent
}

func (x *Explainer) controllerOf(w *workload) *cause {
	return x.stopped(strings.ToLower(kinds.ForObject(w.Object).Kind) + "-controller")
}

// workload says why a workload has fewer pods at work than it should.
func (x *Explainer) workload(w *workload) *cause {
	if w.well {
		return nil
	}
	return x.once("workload", w.Object, func() *cause {
		f := about(w.Object, "Unavailable", w.state)
		var causes []*cause
		switch obj := w.Object.(type) {
		case *batchv1.Job:
			return x.job(w, obj)
		case *appsv1.Deployment:
			causes = x.deployment(w, obj)
		default:
			causes = x.replicas(w)
		}
		return cmp.Or(x.dueTo(f, causes...).plus(seconds(int64(w.minReady))), x.dueTo(f, x.atWork(w)))
	})
}

// atWork is the cause when no pod is to blame.
func (x *Explainer) atWork(w *workload) *cause {
	if stopped := x.controllerOf(w); stopped != nil {
		return stopped
	}
	if left := x.probation(w); left > 0 {
		return of(w.Object, "MinReadySeconds", fmt.Sprintf("its pods must be Ready for %d seconds", w.minReady)).root(in(left))
	}
	if _, pending := x.engine.Loop.Next(); !pending {
		return of(w.Object, "Unknown", "its controller has nothing more to do for it").root(unless("see its events, and the cluster's warnings"))
	}
	return of(w.Object, "InProgress", "its controller is at work").root(in(2 * moment))
}

// probation returns how long it is until all the workload's Ready pods count as available.
func (x *Explainer) probation(w *workload) (left time.Duration) {
	pods := slices.Clip(w.pods)
	for _, set := range store.ViewOf[*appsv1.ReplicaSet](x.engine.Store).ControlledBy(w.Object) {
		pods = append(pods, x.pods.ControlledBy(set)...)
	}
	for _, pod := range pods {
		if podstate.Healthy(pod) {
			left = max(left, podstate.Condition(pod, corev1.PodReady).LastTransitionTime.Add(seconds(int64(w.minReady))).Sub(x.now))
		}
	}
	return left
}

// replicas gives a cause for each pod that is not Ready, and one for those that are missing.
func (x *Explainer) replicas(w *workload) (causes []*cause) {
	var missing *cause
	var awaited *corev1.Pod
	if w.absent() > 0 {
		if missing = x.missing(w); missing.reason == "AwaitsOrdinal" {
			awaited = w.laggard()
		}
	}
	for _, pod := range w.pods {
		if pod != awaited {
			causes = append(causes, x.replica(pod))
		}
	}
	return slices.DeleteFunc(append(causes, missing), func(c *cause) bool { return c == nil })
}

// laggard returns the pod that a StatefulSet which goes in order waits for, if any.
func (w *workload) laggard() (lowest *corev1.Pod) {
	if set, ok := w.Object.(*appsv1.StatefulSet); !ok || set.Spec.PodManagementPolicy == appsv1.ParallelPodManagement {
		return nil
	}
	for _, pod := range w.pods {
		if !podstate.Healthy(pod) && (lowest == nil || len(pod.Name) < len(lowest.Name)) {
			lowest = pod
		}
	}
	return lowest
}

// missing says why a workload has not made all its pods. It is never nil.
func (x *Explainer) missing(w *workload) *cause {
	return x.once("missing", w.Object, func() *cause {
		absent := w.absent()
		lacks := fmt.Sprintf("%d %s of %s %s", absent, plural(absent, "pod", "pods"), subjectOf(w.Object), plural(absent, "is missing", "are missing"))
		f := of(w.Object, "PodsMissing", lacks)
		if stopped := x.controllerOf(w); stopped != nil {
			return x.dueTo(f, stopped)
		}
		if pod := w.laggard(); pod != nil && x.replica(pod) != nil {
			f.reason, f.text = "AwaitsOrdinal", lacks+", since it makes them in order"
			return x.dueTo(f, x.replica(pod)).plus(times(absent, x.startTime(pod)))
		}
		if refused := x.refused(w); refused != nil {
			return x.dueTo(f, refused)
		}
		return x.dueTo(f, x.atWork(w))
	})
}

func times(n int, d time.Duration) time.Duration {
	return time.Duration(min(float64(n)*float64(d), float64(longestWait)))
}

var (
	quotaRefusal = regexp.MustCompile(`(?:exceeded|failed) quota: ([^,:]+)[,:] (.*)`)
	podInRefusal = regexp.MustCompile(`^(Error creating: |create Pod .* failed error: )?(pods? "[^"]*" is forbidden: )?`)
)

// refused says why the API refuses a workload's pods.
func (x *Explainer) refused(w *workload) *cause {
	message, namespace := w.refusal, w.GetNamespace()
	if e, failed := x.failure(w.Object); failed && message == "" {
		message = e.Message
	}
	account := cmp.Or(w.template.Spec.ServiceAccountName, "default")
	exists := store.ViewOf[*corev1.ServiceAccount](x.engine.Store).Get(store.Key{Namespace: namespace, Name: account}) != nil
	switch quota := quotaRefusal.FindStringSubmatch(message); {
	case strings.Contains(message, "error looking up service account") && exists, message == "":
		return nil
	case strings.Contains(message, "error looking up service account"):
		return fact{object: join(namespace, "ServiceAccount", account), reason: "ServiceAccountMissing", text: "the service account " + account + " does not exist"}.
			root(unless("create the service account"))
	case quota != nil:
		f := fact{object: join(namespace, "ResourceQuota", quota[1]), reason: "Quota", text: "the quota " + quota[1] + " refuses more: " + quota[2]}
		var leaving []*cause
		for _, pod := range w.pods {
			if pod.DeletionTimestamp != nil && !podstate.Finished(pod) {
				leaving = append(leaving, x.terminating(pod))
			}
		}
		if len(leaving) >= max(w.absent(), 1) {
			return x.dueTo(f, leaving...).plus(2 * moment)
		}
		return f.root(unless("raise the quota, or have the pods meet it"))
	}
	return of(w.Object, "AdmissionRefused", "the API refuses them: "+podInRefusal.ReplaceAllString(message, "")).root(unless("change the template, or what refuses it"))
}

func (x *Explainer) deployment(w *workload, d *appsv1.Deployment) (causes []*cause) {
	sets := store.Sort(store.ViewOf[*appsv1.ReplicaSet](x.engine.Store).ControlledBy(d))
	revision := func(set *appsv1.ReplicaSet) int {
		n, _ := strconv.Atoi(set.Annotations["deployment.kubernetes.io/revision"])
		return n
	}
	rolling, want := d.Status.Replicas > d.Status.UpdatedReplicas, int(ptr.Deref(d.Spec.Replicas, 1))
	if d.Spec.Paused && (rolling || len(sets) == 0) {
		return []*cause{of(d, "Paused", "it is paused").root(unless("resume it"))}
	}
	if len(sets) == 0 {
		return nil
	}
	newest := x.workloadOf(slices.MaxFunc(sets, func(a, b *appsv1.ReplicaSet) int { return revision(a) - revision(b) }))
	if causes = x.replicas(newest); newest.wanted < want {
		causes = append(causes, x.controllerOf(w))
	}
	if d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType && d.Status.UpdatedReplicas == 0 {
		var old []*cause
		for _, set := range sets {
			for _, pod := range store.Sort(x.pods.ControlledBy(set)) {
				if pod.DeletionTimestamp != nil && !podstate.Finished(pod) {
					old = append(old, x.terminating(pod))
				}
			}
		}
		causes = append(causes, x.dueTo(of(d, "Rollout", "it recreates its pods, and waits for the old ones"), old...))
	}
	if !rolling {
		return causes
	}
	f := of(d, "Rollout", "its rollout waits for the new pods")
	if slices.ContainsFunc(d.Status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Reason == "ProgressDeadlineExceeded" }) {
		f.text = "its rollout is past its progress deadline"
	}
	rollout := x.dueTo(f, causes...)
	if rollout != nil && len(newest.pods) > 0 {
		rounds := (want - newest.wanted + len(causes) - 1) / len(causes)
		rollout.hint = "roll it back"
		rollout.plus(times(max(rounds, 0), x.startTime(newest.pods[0])+seconds(int64(w.minReady))))
	}
	return []*cause{rollout}
}
