package explain

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// surveyed is the kinds that can be unwell without being deleted, in the order in which a survey takes them.
var surveyed = []string{
	"Node", "Deployment", "StatefulSet", "DaemonSet", "Job", "ReplicaSet", "ReplicationController",
	"Namespace", "Pod", "PersistentVolumeClaim", "PodDisruptionBudget",
}

// Survey explains all that is unwell: nodes, then evictions that were refused and still would be, then the rest.
// A chain ends where it meets one that came before. more is true if there are others beyond the first hundred.
func (x *Explainer) Survey() (chains []Chain, more bool) {
	resources := x.resources()
	rank := func(r *kinds.Resource) uint { return uint(slices.Index(surveyed, r.Kind)) } // the others come last
	slices.SortStableFunc(resources, func(a, b *kinds.Resource) int { return cmp.Compare(rank(a), rank(b)) })
	w := walk{told: map[fact]bool{}}
	tell := func(causes []*cause) {
		for _, c := range fold(slices.DeleteFunc(causes, func(c *cause) bool { return c == nil || w.told[fact{object: c.object, reason: c.reason}] })) {
			w.follow(c, nil, 0, nil)
		}
	}
	for _, resource := range resources {
		var causes []*cause
		for _, obj := range store.Sort(x.engine.Store.Table(resource).Select(store.Query{})) {
			if len(w.chains) < maxChains && (obj.GetDeletionTimestamp() != nil || slices.Contains(surveyed, resource.Kind) && !x.spokenFor(obj)) {
				causes = append(causes, x.object(obj))
			}
		}
		if tell(causes); resource.Kind == "Node" {
			tell(x.refusedEvictions())
		}
	}
	return w.chains, len(w.chains) == maxChains
}

// spokenFor reports whether an object's trouble is another's to tell, or none at all.
func (x *Explainer) spokenFor(obj kinds.Object) bool {
	if claim, ok := obj.(*corev1.PersistentVolumeClaim); ok {
		return x.awaitsConsumer(claim) && len(x.mounters(claim)) > 0
	}
	ref := metav1.GetControllerOfNoCopy(obj)
	if ref == nil {
		return false
	}
	owner, _ := x.engine.Store.Owner(obj, ref)
	pod, isPod := obj.(*corev1.Pod)
	return owner != nil && (ref.Kind == "Deployment" && !isPod || ref.Kind == "Job" && isPod && pod.Status.Phase == corev1.PodFailed)
}

func (x *Explainer) refusedEvictions() (causes []*cause) {
	seen := map[*corev1.Pod]bool{}
	for e := range x.engine.Trace.Latest() {
		if e.Verb != trace.Evict || e.Err == nil {
			continue
		}
		if pod := x.pods.Get(store.Key{Namespace: e.Namespace, Name: e.Name}); pod != nil && pod.DeletionTimestamp == nil && !seen[pod] {
			seen[pod], causes = true, append(causes, x.refusal(pod))
		}
	}
	return causes
}
