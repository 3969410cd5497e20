package liveness

import (
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/props/internal/model"
)

// tended returns the objects of a kind that their controller must keep up: not those that
// are being deleted, that are not simulated, or in a namespace where its writes are refused.
func tended[T kinds.Object](s *survey, controller string) []T {
	return store.Sort(slices.DeleteFunc(model.All[T](s.Store), func(obj T) bool {
		return obj.GetDeletionTimestamp() != nil || s.refused[refusal{controller, obj.GetNamespace()}] ||
			s.unsimulated[kinds.Describe(obj)]
	}))
}

func (s *survey) podsOf(owner kinds.Object) []*corev1.Pod {
	return store.ViewOf[*corev1.Pod](s.Store).ControlledBy(owner)
}

func count[T any](items []T, f func(T) bool) (n int) {
	for _, item := range items {
		if f(item) {
			n++
		}
	}
	return n
}

// reports complains unless a number in a status is the true one.
func (s *survey) reports(obj kinds.Object, field string, reported int32, truth int) {
	if int(reported) != truth {
		s.complain(obj, "status.%s is %d, and should be %d", field, reported, truth)
	}
}

func (s *survey) observed(obj kinds.Object, generation int64) bool {
	if generation < obj.GetGeneration() {
		s.complain(obj, "its controller has not observed generation %d", obj.GetGeneration())
	}
	return generation >= obj.GetGeneration()
}

func (s *survey) replicaSets() {
	check := func(set kinds.Object, wanted *int32, observed int64, replicas, ready int32) {
		if !s.observed(set, observed) {
			return
		}
		pods := slices.DeleteFunc(s.podsOf(set), func(pod *corev1.Pod) bool { return !model.Active(pod) })
		if len(pods) != model.Replicas(wanted) {
			s.complain(set, "has %d pods, and wants %d", len(pods), model.Replicas(wanted))
		}
		s.reports(set, "replicas", replicas, len(pods))
		s.reports(set, "readyReplicas", ready, count(pods, model.Ready))
	}
	for _, rs := range tended[*appsv1.ReplicaSet](s, "replicaset-controller") {
		check(rs, rs.Spec.Replicas, rs.Status.ObservedGeneration, rs.Status.Replicas, rs.Status.ReadyReplicas)
		if rs.Spec.MinReadySeconds == 0 {
			s.reports(rs, "availableReplicas", rs.Status.AvailableReplicas, int(rs.Status.ReadyReplicas))
		}
	}
	for _, rc := range tended[*corev1.ReplicationController](s, "replication-controller") {
		check(rc, rc.Spec.Replicas, rc.Status.ObservedGeneration, rc.Status.Replicas, rc.Status.ReadyReplicas)
	}
}

func (s *survey) deployments() {
	for _, d := range tended[*appsv1.Deployment](s, "deployment-controller") {
		if !s.observed(d, d.Status.ObservedGeneration) {
			continue
		}
		var wanted, replicas, ready, available, active int
		stuck := d.Spec.Paused
		for _, rs := range store.ViewOf[*appsv1.ReplicaSet](s.Store).ControlledBy(d) {
			size, status := model.Replicas(rs.Spec.Replicas), &rs.Status
			wanted, active = wanted+size, active+min(1, size)
			replicas, ready, available = replicas+int(status.Replicas), ready+int(status.ReadyReplicas), available+int(status.AvailableReplicas)
			// A real controller also rests on a stale annotation and, under Recreate, on any old pod.
			stuck = stuck || int(status.AvailableReplicas) != size || model.SizedForAnother(rs, d) ||
				d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType && size == 0 && len(s.podsOf(rs)) > 0
		}
		s.reports(d, "replicas", d.Status.Replicas, replicas)
		s.reports(d, "readyReplicas", d.Status.ReadyReplicas, ready)
		s.reports(d, "availableReplicas", d.Status.AvailableReplicas, available)
		if want := model.Replicas(d.Spec.Replicas); !stuck && (active > 1 || wanted != want || int(d.Status.UpdatedReplicas) != want) {
			s.complain(d, "has %d pods, %d of them updated, and wants %d; nothing holds its rollout up", wanted, d.Status.UpdatedReplicas, want)
		}
	}
}

func (s *survey) statefulSets() {
	for _, set := range tended[*appsv1.StatefulSet](s, "statefulset-controller") {
		if !s.observed(set, set.Status.ObservedGeneration) {
			continue
		}
		pods := s.podsOf(set)
		s.reports(set, "replicas", set.Status.Replicas, len(pods))
		s.reports(set, "readyReplicas", set.Status.ReadyReplicas, count(pods, func(p *corev1.Pod) bool { return p.Status.Phase == corev1.PodRunning && model.Ready(p) }))
		sound := !slices.ContainsFunc(pods, func(p *corev1.Pod) bool {
			return p.Status.Phase != corev1.PodRunning || !model.Available(p, set.Spec.MinReadySeconds, s.Loop.Now())
		})
		if sound || set.Spec.PodManagementPolicy == appsv1.ParallelPodManagement {
			s.ordinals(set, sound, count(pods, model.Active))
		}
	}
}

// ordinals checks a StatefulSet that has no cause to wait before it makes pods or, if they are all sound, replaces them.
func (s *survey) ordinals(set *appsv1.StatefulSet, sound bool, active int) {
	first, partition, end := model.Ordinals(set)
	for i := first; i < end; i++ {
		name := set.Name + "-" + strconv.Itoa(i)
		pod := store.ViewOf[*corev1.Pod](s.Store).Get(store.Key{Namespace: set.Namespace, Name: name})
		if pod == nil {
			s.complain(set, "lacks pod %s", name)
			return
		}
		if revision := pod.Labels[appsv1.StatefulSetRevisionLabel]; sound && i >= partition && revision != "" && revision != set.Status.UpdateRevision {
			s.complain(set, "has not updated pod %s, although all are available", name)
			return
		}
	}
	if active > end-first {
		s.complain(set, "has %d pods, and wants %d", active, end-first)
	}
}

func (s *survey) daemonSets() {
	for _, ds := range tended[*appsv1.DaemonSet](s, "daemonset-controller") {
		if !s.observed(ds, ds.Status.ObservedGeneration) {
			continue
		}
		pods, staffed := s.podsOf(ds), map[string]bool{}
		for _, pod := range pods {
			staffed[model.DaemonNode(pod)] = true
		}
		wanted := slices.DeleteFunc(store.Sort(model.All[*corev1.Node](s.Store)), func(n *corev1.Node) bool { return !model.WantsDaemon(n, ds) })
		if i := slices.IndexFunc(wanted, func(n *corev1.Node) bool { return !staffed[n.Name] }); i >= 0 {
			s.complain(ds, "has no pod for %s", wanted[i].Name)
			continue
		}
		// A real controller does not sync for every change of a node, so which nodes its status counts may be out of date.
		status := &ds.Status
		if len(pods) != len(wanted) || int(status.DesiredNumberScheduled) != len(wanted) || status.NumberMisscheduled > 0 || count(pods, model.Active) != len(pods) {
			continue
		}
		s.reports(ds, "numberReady", status.NumberReady, count(pods, model.Ready))
		if ds.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType && int(status.NumberAvailable) == len(pods) && int(status.UpdatedNumberScheduled) < len(pods) {
			s.complain(ds, "has updated %d of its %d pods, although all are available", status.UpdatedNumberScheduled, len(pods))
		}
	}
}

// jobs finds only one that has not begun, since a Job may back off for longer than is waited.
func (s *survey) jobs() {
	for _, job := range tended[*batchv1.Job](s, "job-controller") {
		spec, status := &job.Spec, &job.Status
		if ptr.Deref(spec.ManagedBy, batchv1.JobControllerName) == batchv1.JobControllerName && !ptr.Deref(spec.Suspend, false) && ptr.Deref(spec.Parallelism, 1) > 0 &&
			len(status.Conditions) == 0 && status.Failed+status.Succeeded == 0 && len(s.podsOf(job)) == 0 {
			s.complain(job, "has no pods, and has not finished")
		}
	}
}

// budgets leaves out what hangs on an owner's scale, which a real controller sees only when a pod changes.
func (s *survey) budgets() {
	for _, budget := range tended[*policyv1.PodDisruptionBudget](s, "disruption-controller") {
		status := &budget.Status
		allowed := meta.FindStatusCondition(status.Conditions, policyv1.DisruptionAllowedCondition)
		if allowed != nil && allowed.Reason == policyv1.SyncFailedReason || !s.observed(budget, status.ObservedGeneration) {
			continue
		}
		healthy := model.TallyOf(s.Store, budget).Healthy
		s.reports(budget, "currentHealthy", status.CurrentHealthy, healthy)
		if least := budget.Spec.MinAvailable; budget.Spec.MaxUnavailable == nil && least != nil && least.Type == intstr.Int {
			s.reports(budget, "desiredHealthy", status.DesiredHealthy, int(least.IntVal))
		}
		if status.ExpectedPods > 0 {
			s.reports(budget, "disruptionsAllowed", status.DisruptionsAllowed, max(0, healthy-int(status.DesiredHealthy)))
		}
	}
}
