package engine

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
)

// One Settle may add this many objects, plus some for each pod that users' workloads ask for.
const (
	settleGrowth       = 10_000
	settleGrowthPerPod = 10
)

// growth tells a cluster that is filling up as it was asked to from one that makes objects for ever,
// which a budget of steps for each object would never stop.
type growth struct {
	store        *store.Store
	first, limit int
}

func newGrowth(s *store.Store) *growth {
	g := &growth{store: s, limit: settleGrowth}
	g.first = g.size()
	return g
}

// size leaves out events, which are bounded.
func (g *growth) size() int { return g.store.Len() - g.store.LenOf(kinds.For[*corev1.Event]()) }

func (g *growth) excessive() bool {
	if g.size()-g.first > g.limit {
		g.limit = settleGrowth + settleGrowthPerPod*g.podsWanted()
	}
	return g.size()-g.first > g.limit
}

func (g *growth) podsWanted() int {
	replicas := func(n *int32) int { return int(ptr.Deref(n, 1)) }
	return wantedBy(g.store, func(d *appsv1.Deployment) int { return replicas(d.Spec.Replicas) }) +
		wantedBy(g.store, func(rs *appsv1.ReplicaSet) int { return replicas(rs.Spec.Replicas) }) +
		wantedBy(g.store, func(rc *corev1.ReplicationController) int { return replicas(rc.Spec.Replicas) }) +
		wantedBy(g.store, func(set *appsv1.StatefulSet) int {
			return replicas(set.Spec.Replicas) * (1 + len(set.Spec.VolumeClaimTemplates))
		}) +
		wantedBy(g.store, func(*appsv1.DaemonSet) int { return g.store.LenOf(kinds.For[*corev1.Node]()) }) +
		wantedBy(g.store, func(job *batchv1.Job) int { return max(replicas(job.Spec.Parallelism), replicas(job.Spec.Completions)) }) +
		wantedBy(g.store, func(cron *batchv1.CronJob) int { return replicas(cron.Spec.JobTemplate.Spec.Parallelism) })
}

func wantedBy[T kinds.Object](s *store.Store, pods func(T) int) (sum int) {
	view := store.ViewOf[T](s)
	for _, obj := range view.List(store.Query{}) {
		if !view.Entry(store.KeyOf(obj)).Simulated {
			sum += max(0, pods(obj))
		}
	}
	return sum
}
