// Package backends holds what the controllers of Endpoints and EndpointSlices have in common.
package backends

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

// A Follower tells one controller which pods of each Service have changed, so that it need not look at the others.
type Follower struct {
	engine    *engine.Engine
	queue     *loop.Queue[store.Key]
	services  store.View[*corev1.Service]
	pods      store.View[*corev1.Pod]
	selectors *store.Selectors
	news      map[store.Key]*news // of every Service that selects pods
}

// news is what happened to a Service since its latest sync.
type news struct {
	synced, all, stirred bool
	pods                 sets.Set[string]
	trigger              time.Time // the earliest change of a pod's readiness
}

// Follow has the queue hear of each Service that selects pods, whenever it or one of them changes.
func Follow(e *engine.Engine, queue *loop.Queue[store.Key]) *Follower {
	f := &Follower{
		engine: e, queue: queue, news: map[store.Key]*news{},
		services: store.ViewOf[*corev1.Service](e.Store), pods: store.ViewOf[*corev1.Pod](e.Store),
	}
	f.selectors = store.IndexSelectors(f.services, func(svc *corev1.Service) *metav1.LabelSelector {
		if !SelectsPods(svc) {
			return nil
		}
		return &metav1.LabelSelector{MatchLabels: svc.Spec.Selector}
	})
	f.services.Subscribe(f.serviceChanged)
	f.pods.Subscribe(f.podChanged)
	return f
}

// SelectsPods reports whether the controllers, and not the user, give the Service its endpoints.
func SelectsPods(svc *corev1.Service) bool {
	return svc != nil && len(svc.Spec.Selector) > 0 && svc.Spec.Type != corev1.ServiceTypeExternalName
}

func (f *Follower) serviceChanged(c store.Change) {
	key := store.KeyOf(c.Object())
	n := f.news[key]
	if svc, _ := c.New.(*corev1.Service); !SelectsPods(svc) {
		if delete(f.news, key); n != nil {
			f.queue.Add(key)
		}
		return
	}
	if n == nil {
		n = &news{pods: sets.Set[string]{}}
		f.news[key] = n
	}
	n.all, n.stirred = true, n.stirred || c.Cause.Verb != trace.Add
	f.queue.Add(key)
}

func (f *Follower) podChanged(c store.Change) {
	if len(f.news) == 0 {
		return
	}
	old, _ := c.Old.(*corev1.Pod)
	pod, _ := c.New.(*corev1.Pod)
	if ipOf(old) == "" && ipOf(pod) == "" && c.Cause.Verb != trace.Add || old != nil && pod != nil && sameBackend(old, pod) {
		return
	}
	if old != nil && (pod == nil || !store.SameLabels(old.Labels, pod.Labels)) {
		for _, key := range f.selectors.Selecting(old.Namespace, old.Labels) {
			f.note(key, c)
		}
	}
	if pod == nil {
		return
	}
	for _, key := range f.selectors.Selecting(pod.Namespace, pod.Labels) {
		n := f.note(key, c)
		if t := readinessTime(pod); t.After(readinessTime(old)) && (n.trigger.IsZero() || t.Before(n.trigger)) {
			n.trigger = t
		}
	}
}

func (f *Follower) note(service store.Key, c store.Change) *news {
	n := f.news[service]
	n.pods.Insert(c.Object().GetName())
	n.stirred = n.stirred || n.synced || c.Cause.Verb != trace.Add
	f.queue.Add(service)
	return n
}

func sameBackend(a, b *corev1.Pod) bool {
	return ipOf(a) == ipOf(b) && podstate.Ready(a) == podstate.Ready(b) && podstate.Finished(a) == podstate.Finished(b) &&
		(a.DeletionTimestamp == nil) == (b.DeletionTimestamp == nil) && a.Spec.NodeName == b.Spec.NodeName && store.SameLabels(a.Labels, b.Labels)
}

func readinessTime(pod *corev1.Pod) time.Time {
	if pod == nil || podstate.Condition(pod, corev1.PodReady) == nil {
		return time.Time{}
	}
	return podstate.Condition(pod, corev1.PodReady).LastTransitionTime.Time
}

// Revisit has the next round of each Service that selects the pod look at it again, and returns those Services.
func (f *Follower) Revisit(pod *corev1.Pod) []store.Key {
	keys := f.selectors.Selecting(pod.Namespace, pod.Labels)
	for _, key := range keys {
		f.news[key].pods.Insert(pod.Name)
	}
	return keys
}

// A Round is what one sync of a Service has to look at.
type Round struct {
	Service *corev1.Service // with its defaults
	// All is true if what the controller knows of the Service's pods is void.
	All bool
	// Changes has the pods that have changed or, with All, every one.
	Changes []PodChange
	// Stirred is false if nothing has happened but the arrival of fixtures.
	Stirred bool

	trigger time.Time
}

// A PodChange has no Pod if the Service does not select it, or if it has finished or has no address.
type PodChange struct {
	Name string
	Pod  *corev1.Pod
}

// Take returns the Service's news, and forgets them. It returns nil for a Service that the controller must leave alone.
func (f *Follower) Take(key store.Key) *Round {
	n := f.news[key]
	if n == nil {
		return nil
	}
	f.news[key] = &news{synced: true, pods: sets.Set[string]{}}
	svc, ok := workload.Get(f.engine, f.services, key)
	if !ok || key.Namespace == "" {
		return nil
	}
	if slices.Contains(svc.Spec.IPFamilies, corev1.IPv6Protocol) {
		f.engine.WarnAbout(svc, "spec.ipFamilies", "IPv6 is not simulated, so the controllers leave this Service's endpoints alone")
		return nil
	}
	r := &Round{Service: svc, All: n.all, Stirred: n.stirred, trigger: n.trigger}
	if !n.synced {
		r.trigger = svc.CreationTimestamp.Time
	}
	selector := labels.SelectorFromValidatedSet(svc.Spec.Selector)
	if n.all {
		for _, pod := range f.pods.List(store.Query{Namespace: key.Namespace, Labels: selector}) {
			n.pods.Insert(pod.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(n.pods)) {
		change := PodChange{Name: name}
		switch pod := f.pods.Get(store.Key{Namespace: key.Namespace, Name: name}); {
		case pod == nil || podstate.Finished(pod) || !selector.Matches(labels.Set(pod.Labels)):
		case ipOf(pod) != "":
			change.Pod = pod
		case podstate.Ready(pod) && f.pods.Entry(store.KeyOf(pod)).Fixture:
			f.engine.WarnAbout(pod, "status.podIP", "this fixture has no IPv4 address, so it is not among the endpoints of the Service "+svc.Name)
		}
		r.Changes = append(r.Changes, change)
	}
	return r
}

// Annotate returns a copy of annotations that has the time of what caused the round, if that has one.
func (r *Round) Annotate(annotations map[string]string) map[string]string {
	result := labels.Merge(annotations, nil)
	if delete(result, corev1.EndpointsLastChangeTriggerTime); !r.trigger.IsZero() {
		result[corev1.EndpointsLastChangeTriggerTime] = r.trigger.UTC().Format(time.RFC3339Nano)
	}
	return OrNil(result)
}

// OrNil returns nil for an empty map, as decoding does.
func OrNil(m map[string]string) map[string]string {
	if len(m) == 0 {
		return nil
	}
	return m
}

// Untouched reports whether the entry is a fixture that is still as it was given.
func Untouched(entry *store.Entry) bool { return entry != nil && entry.Fixture && !entry.Rewritten }

// Mendable returns err, unless it is the refusal of a namespace that is being deleted.
func Mendable(err error) error {
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return err
}
