// Package podautoscaler is the HorizontalPodAutoscaler controller.
//
// Each autoscaler has a sync every 15 s from its creation, but those that could change nothing are
// skipped. A sync is a deadline, unless it is the first since a user changed the autoscaler, its target or its pods' usage.
package podautoscaler

import (
	"maps"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
)

const (
	actor  = "horizontal-pod-autoscaler"
	period = 15 * time.Second
)

type controller struct {
	engine  *engine.Engine
	client  engine.Client
	objects store.View[*autoscalingv2.HorizontalPodAutoscaler]
	pods    store.View[*corev1.Pod]
	queue   *loop.Queue[store.Key]

	autoscalers map[store.Key]*autoscaler
	byTarget    map[target][]*autoscaler
	selectors   *store.Selectors // of their targets, as last seen
	sharing     keySet           // those whose pods share a total
	contested   keySet           // those whose pods another selects too
}

type keySet = map[store.Key]bool

// A target leaves out the group, since a needless sync does no harm.
type target struct {
	store.Key
	kind string
}

// An autoscaler is what the controller remembers of one.
type autoscaler struct {
	history
	key      store.Key
	target   target
	selector string
	synced   time.Time // or created
	// resting is true of a dump's, and of a fixture that came with measurements, which default usage would only
	// contradict. It is left as it is until a user changes something.
	resting bool
	awaited bool // the next sync is the first since a user's change
}

// Start adds the controller to e.
func Start(e *engine.Engine, _ time.Duration) {
	c := &controller{engine: e, objects: store.ViewOf[*autoscalingv2.HorizontalPodAutoscaler](e.Store)}
	owner := e.Loop.Owner()
	c.objects.Subscribe(func(change store.Change) {
		if c.queue == nil {
			e.Loop.Own(owner, c.begin)
		}
		c.autoscalerChanged(change)
	})
}

// begin waits for the first autoscaler, so that a cluster without any pays nothing.
func (c *controller) begin() {
	e := c.engine
	c.client, c.pods, c.queue = e.Client(actor), store.ViewOf[*corev1.Pod](e.Store), loop.NewQueue(e.Loop, actor, 0, c.sync)
	c.autoscalers, c.byTarget, c.selectors = map[store.Key]*autoscaler{}, map[target][]*autoscaler{}, store.NewSelectors()
	c.sharing, c.contested = keySet{}, keySet{}
	e.Store.Subscribe(c.objectChanged)
	e.Usage.Scripted = func(pod *corev1.Pod) { c.wakeSelecting(pod, true) }
	e.Usage.Reshared = func() { c.wakeAll(c.sharing) }
	e.Heartbeats.OnChange(func(node string) {
		for _, pod := range c.pods.List(store.Query{Node: node}) {
			c.wakeSelecting(pod, false)
		}
	})
}

func (c *controller) autoscalerChanged(change store.Change) {
	hpa := change.Object().(*autoscalingv2.HorizontalPodAutoscaler)
	key := store.KeyOf(hpa)
	a := c.autoscalers[key]
	switch {
	case change.Cause.Actor == actor && change.Cause.Simulated:
	case change.New == nil:
		c.dropTarget(a)
		c.fileSelector(a, "")
		c.queue.Forget(key)
		delete(c.autoscalers, key)
		delete(c.sharing, key)
		delete(c.contested, key)
	case a == nil:
		a = &autoscaler{key: key, synced: c.engine.Loop.Now(), resting: change.Entry.Dumped || change.Entry.Fixture && len(hpa.Status.CurrentMetrics) > 0}
		c.autoscalers[key] = a
		c.setTarget(a, hpa)
		c.wake(a, !a.resting)
	default:
		c.dropTarget(a)
		c.setTarget(a, hpa)
		c.wake(a, byUser(change))
	}
}

// byUser is true of a caller's change to what an object asks for.
func byUser(change store.Change) bool {
	return !change.Cause.Simulated && (change.Old == nil || change.New == nil || !kinds.ForObject(change.New).SameContent(change.Old, change.New))
}

func (c *controller) setTarget(a *autoscaler, hpa *autoscalingv2.HorizontalPodAutoscaler) {
	a.target = target{store.Key{Namespace: hpa.Namespace, Name: hpa.Spec.ScaleTargetRef.Name}, hpa.Spec.ScaleTargetRef.Kind}
	c.byTarget[a.target] = append(c.byTarget[a.target], a)
	if a.resting {
		c.noteSelector(a, hpa)
	}
}

// noteSelector stands in for the sync that a resting autoscaler does not get, so that it hears of a script.
func (c *controller) noteSelector(a *autoscaler, hpa *autoscalingv2.HorizontalPodAutoscaler) {
	if hpa == nil { // a later write of the same batch has removed it
		return
	}
	if _, scale, err := c.scaleOf(hpa); err == nil {
		c.fileSelector(a, scale.Status.Selector)
	}
}

func (c *controller) dropTarget(a *autoscaler) {
	if c.byTarget[a.target] = slices.DeleteFunc(c.byTarget[a.target], func(other *autoscaler) bool { return other == a }); len(c.byTarget[a.target]) == 0 {
		delete(c.byTarget, a.target)
	}
}

func (c *controller) objectChanged(change store.Change) {
	switch obj := change.Object().(type) {
	case *corev1.Pod:
		if old, ok := change.Old.(*corev1.Pod); ok && !maps.Equal(old.Labels, obj.Labels) {
			c.wakeSelecting(old, false)
		}
		c.wakeSelecting(obj, false)
	case *kinds.CRD:
		for _, key := range slices.SortedFunc(maps.Keys(c.autoscalers), store.Key.Compare) {
			c.wake(c.autoscalers[key], false)
		}
	default:
		for _, a := range c.byTarget[target{store.KeyOf(obj), change.Entry.Resource().Kind}] {
			if a.resting && change.Cause.Verb == trace.Add {
				c.noteSelector(a, c.objects.Get(a.key))
			} else {
				c.wake(a, byUser(change))
			}
		}
	}
}

func (c *controller) wakeSelecting(pod *corev1.Pod, awaited bool) {
	for _, key := range c.selectors.Selecting(pod.Namespace, pod.Labels) {
		c.wake(c.autoscalers[key], awaited)
	}
}

// wakeAll empties the set, which each joins again if its sync finds that it should.
func (c *controller) wakeAll(set keySet) {
	if len(set) == 0 {
		return
	}
	for _, key := range slices.SortedFunc(maps.Keys(set), store.Key.Compare) {
		c.wake(c.autoscalers[key], false)
	}
	clear(set)
}

// wake asks for the autoscaler's next sync.
func (c *controller) wake(a *autoscaler, awaited bool) {
	switch next := a.syncFrom(c.engine.Loop.Now().Add(loop.Resolution)); { // one that was due now has had its turn
	case awaited:
		a.resting, a.awaited = false, true
		c.queue.AddAt(a.key, next)
	case !a.resting:
		c.queue.AddDeadline(a.key, next)
	}
}

// syncFrom returns the time of the first sync to come that is not before t.
func (a *autoscaler) syncFrom(t time.Time) time.Time {
	const longest = 200 * 365 * 24 * time.Hour // keeps the sum from overflowing
	return a.synced.Add(max(1, (min(t.Sub(a.synced), longest)+period-1)/period) * period)
}
