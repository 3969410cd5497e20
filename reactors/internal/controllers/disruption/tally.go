package disruption

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// A tally counts the pods that a budget selects as they change, so that a sync need not read them.
type tally struct {
	selector                 *labels.Selector // nil selects nothing
	pods, healthy, unmanaged int32
	owners                   map[types.UID]*owner
}

// An owner is the controller of some of a budget's pods.
type owner struct {
	ref        metav1.OwnerReference
	pod        *corev1.Pod // one of them
	pods, peak int32
	fixtures   bool // some of the pods are fixtures
}

func (c *controller) tallyOf(key store.Key) *tally {
	t := c.tallies[key]
	if t != nil {
		return t
	}
	t = &tally{selector: c.selectors.Of(key), owners: map[types.UID]*owner{}}
	c.tallies[key] = t
	if t.selector == nil {
		return t
	}
	for _, pod := range c.pods.List(store.Query{Namespace: key.Namespace, Labels: *t.selector}) {
		if pod.Namespace == key.Namespace { // fixtures may have none, and an empty query takes all
			t.count(pod, c.pods.Entry(store.KeyOf(pod)).Fixture, +1)
		}
	}
	return t
}

func countsAlike(a, b *corev1.Pod) bool {
	return podstate.Healthy(a) == podstate.Healthy(b) && (a.DeletionTimestamp == nil) == (b.DeletionTimestamp == nil) &&
		store.ControllerUID(a) == store.ControllerUID(b) && store.SameLabels(a.Labels, b.Labels)
}

func (t *tally) count(pod *corev1.Pod, fixture bool, sign int32) {
	t.pods += sign
	if podstate.Healthy(pod) {
		t.healthy += sign
	}
	ref := metav1.GetControllerOfNoCopy(pod)
	if ref == nil {
		t.unmanaged += sign
		return
	}
	o := t.owners[ref.UID]
	if o == nil {
		o = &owner{ref: *ref}
		t.owners[ref.UID] = o
	}
	o.pods += sign
	o.pod, o.peak, o.fixtures = pod, max(o.peak, o.pods), o.fixtures || fixture
	if o.pods == 0 {
		delete(t.owners, ref.UID)
	}
}
