package scheduler

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
)

// peers tells which pods a pod is spread among by default: those that all its Services and its controller select.
type peers struct {
	edition  uint64 // counts changes to selectors, from 1
	services *store.Selectors
	owners   map[[2]string]func(store.Key) *metav1.LabelSelector // by API version and kind
}

func followPeers(st *store.Store) *peers {
	p := &peers{edition: 1}
	ofService := func(s *corev1.Service) *metav1.LabelSelector { return selecting(s.Spec.Selector) }
	p.services = store.IndexSelectors(store.ViewOf[*corev1.Service](st), ofService)
	followSelectors(p, st, ofService)
	p.owners = map[[2]string]func(store.Key) *metav1.LabelSelector{
		{"v1", "ReplicationController"}: followSelectors(p, st, func(o *corev1.ReplicationController) *metav1.LabelSelector { return selecting(o.Spec.Selector) }),
		{"apps/v1", "ReplicaSet"}:       followSelectors(p, st, func(o *appsv1.ReplicaSet) *metav1.LabelSelector { return o.Spec.Selector }),
		{"apps/v1", "StatefulSet"}:      followSelectors(p, st, func(o *appsv1.StatefulSet) *metav1.LabelSelector { return o.Spec.Selector }),
	}
	return p
}

func selecting(set map[string]string) *metav1.LabelSelector {
	if len(set) == 0 {
		return nil
	}
	return &metav1.LabelSelector{MatchLabels: set}
}

// followSelectors counts the changes to the selectors of a kind, and returns a way to look one up.
func followSelectors[T kinds.Object](p *peers, st *store.Store, selectorOf func(T) *metav1.LabelSelector) func(store.Key) *metav1.LabelSelector {
	view := store.ViewOf[T](st)
	view.Subscribe(func(c store.Change) {
		if c.Old == nil || c.New == nil {
			p.edition++
		} else if old, now := selectorOf(c.Old.(T)), selectorOf(c.New.(T)); old != now && !kinds.Equal(old, now) {
			p.edition++
		}
	})
	return func(key store.Key) *metav1.LabelSelector {
		if entry := view.Entry(key); entry != nil {
			return selectorOf(entry.Object.(T))
		}
		return nil
	}
}

func (p *peers) of(pod *corev1.Pod) labels.Selector {
	selector := labels.NewSelector()
	narrow := func(by labels.Selector) {
		requirements, _ := by.Requirements()
		selector = selector.Add(requirements...)
	}
	for _, key := range p.services.Selecting(pod.Namespace, pod.Labels) {
		narrow(*p.services.Of(key))
	}
	if ref := metav1.GetControllerOfNoCopy(pod); ref != nil {
		if lookUp := p.owners[[2]string{ref.APIVersion, ref.Kind}]; lookUp != nil {
			narrow(store.ParseSelector(lookUp(store.Key{Namespace: pod.Namespace, Name: ref.Name})))
		}
	}
	return selector
}
