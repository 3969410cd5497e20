package replicaset

import (
	"container/heap"
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// A ranking is a heap of one set's pods in the order of scale-down. It lasts while pods
// leave the set, and its siblings' come and go; any other change needs a new one.
type ranking struct {
	set        types.UID
	candidates []*candidate
	now, until moment // the heap is in order for any time from the first, and before the second

	crowds  map[string]int // nil if nodes make no difference
	onNode  map[string][]*candidate
	changed []string // nodes whose candidates may not have their present crowd
}

type candidate struct {
	standing
	entry *store.Entry
	crowd int // on its node
	index int // in the heap, or -1
}

func newRanking(set types.UID, crowds map[string]int) *ranking {
	return &ranking{set: set, until: never, crowds: crowds, onNode: map[string][]*candidate{}}
}

// add must come before the first take.
func (r *ranking) add(entry *store.Entry) {
	pod := entry.Object.(*corev1.Pod)
	c := &candidate{standing: standingOf(pod), entry: entry}
	r.Push(c)
	if node := pod.Spec.NodeName; node != "" && r.crowds != nil {
		c.crowd, r.onNode[node] = r.crowds[node], append(r.onNode[node], c)
	}
}

// crowd notes that a node has gained or lost a pod of the family.
func (r *ranking) crowd(node string, change int) {
	if len(r.onNode[node]) == 0 {
		return
	}
	r.crowds[node] += change
	if r.changed = append(r.changed, node); len(r.changed) > len(r.onNode) {
		r.catchUp()
	}
}

func (r *ranking) catchUp() {
	for _, node := range r.changed {
		crowd := r.crowds[node]
		for _, c := range r.onNode[node] {
			if c.index >= 0 && c.crowd != crowd {
				c.crowd = crowd
				heap.Fix(r, c.index)
			}
		}
	}
	r.changed = r.changed[:0]
}

// take removes and returns the first n pods that are still the set's.
func (r *ranking) take(n int, now time.Time) (pods []*corev1.Pod) {
	if r.now = moment(now.UnixNano()); r.now >= r.until {
		r.until = math.MaxInt64
		for _, c := range r.candidates {
			r.until = min(r.until, c.readySince.nextMagnitude(r.now), c.created.nextMagnitude(r.now))
		}
		heap.Init(r)
	}
	r.catchUp()
	for len(pods) < n && r.Len() > 0 {
		entry := heap.Pop(r).(*candidate).entry
		if pod := entry.Object.(*corev1.Pod); !entry.Removed() && podstate.Active(pod) && store.ControllerUID(pod) == r.set {
			pods = append(pods, pod)
		}
	}
	return pods
}

// Len implements heap.Interface.
func (r *ranking) Len() int { return len(r.candidates) }

// Less implements heap.Interface.
func (r *ranking) Less(i, j int) bool { return goesBefore(r.candidates[i], r.candidates[j], r.now) }

// Swap implements heap.Interface.
func (r *ranking) Swap(i, j int) {
	c := r.candidates
	c[i], c[j] = c[j], c[i]
	c[i].index, c[j].index = i, j
}

// Push implements heap.Interface.
func (r *ranking) Push(x any) {
	c := x.(*candidate)
	c.index, r.candidates = len(r.candidates), append(r.candidates, c)
}

// Pop implements heap.Interface.
func (r *ranking) Pop() any {
	last := len(r.candidates) - 1
	c := r.candidates[last]
	c.index, r.candidates = -1, r.candidates[:last]
	return c
}
