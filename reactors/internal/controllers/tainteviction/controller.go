// Package tainteviction deletes the pods that do not tolerate their node's NoExecute
// taints, or whose tolerations have run out. It pays no heed to disruption budgets.
package tainteviction

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/fit"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/nodestate"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

const (
	actor   = "taint-eviction-controller"
	forever = time.Duration(1<<63 - 1)
)

type controller struct {
	delay  time.Duration
	engine *engine.Engine
	client engine.Client
	pods   store.View[*corev1.Pod]

	taints map[string][]corev1.Taint // by node; those that a fixture came with count once they change
	timed  map[*store.Entry]bool     // pods whose tolerations are running out

	nodeQueue *loop.Queue[string]
	podQueue  *loop.Queue[*store.Entry]
	evictions *loop.Queue[*store.Entry]
}

// Start adds the controller to e. It reacts to a change after about delay.
func Start(e *engine.Engine, delay time.Duration) {
	c := &controller{
		engine: e, client: e.Client(actor), pods: store.ViewOf[*corev1.Pod](e.Store),
		taints: map[string][]corev1.Taint{}, timed: map[*store.Entry]bool{},
	}
	c.delay = delay
	c.nodeQueue = loop.NewQueue(e.Loop, actor, delay, c.judgeNode)
	c.podQueue = loop.NewQueue(e.Loop, "tolerations", delay, c.judge)
	c.evictions = loop.NewQueue(e.Loop, "taint eviction", 0, c.evict)
	store.ViewOf[*corev1.Node](e.Store).OnChange(c.nodeChanged)
	c.pods.OnChange(c.podChanged)
}

func (c *controller) nodeChanged(old, node *corev1.Node, entry *store.Entry) {
	switch taints := nodestate.NoExecuteTaints(node); {
	case node == nil: // its pods' time keeps running
		delete(c.taints, old.Name)
		c.nodeQueue.Forget(old.Name)
	case old == nil && (entry.Fixture || len(taints) == 0):
		if len(c.timed) > 0 {
			c.nodeQueue.Add(node.Name)
		}
	case slices.EqualFunc(nodestate.NoExecuteTaints(old), taints, nodestate.SameTaint):
	default:
		c.taints[node.Name] = taints
		c.nodeQueue.Add(node.Name)
	}
}

func (c *controller) podChanged(old, pod *corev1.Pod, entry *store.Entry) {
	switch {
	case pod == nil:
		if c.timed[entry] {
			c.podQueue.Add(entry)
		}
	case len(c.taints[pod.Spec.NodeName]) == 0:
	case entry.Simulated && (old == nil || old.Spec.NodeName != pod.Spec.NodeName): // its controller may replace it for ever
		c.podQueue.AddDeadline(entry, c.engine.Loop.Now().Add(c.delay))
	case old == nil || old.Spec.NodeName != pod.Spec.NodeName || !kinds.Equal(&old.Spec.Tolerations, &pod.Spec.Tolerations):
		c.podQueue.Add(entry)
	}
}

func (c *controller) judgeNode(name string) {
	for _, pod := range c.pods.List(store.Query{Node: name}) {
		c.judge(c.pods.Entry(store.KeyOf(pod)))
	}
}

// judge starts or stops a pod's time. Once it runs, other seconds do not move its end.
func (c *controller) judge(entry *store.Entry) {
	pod, now := entry.Object.(*corev1.Pod), c.engine.Loop.Now()
	switch stay, tolerated := allowance(pod.Spec.Tolerations, c.taints[pod.Spec.NodeName]); {
	case entry.Removed() || stay == forever:
		c.cancel(entry)
	case !tolerated:
		c.cancel(entry)
		c.evictions.AddAt(entry, now)
	case c.timed[entry]:
	case stay == 0:
		c.evictions.AddAt(entry, now)
	default:
		c.cancel(entry) // a refused eviction may be waiting to be tried again
		c.timed[entry] = true
		c.evictions.AddDeadline(entry, now.Add(stay))
	}
}

// allowance returns how long a pod may stay. For each taint, the first toleration that matches counts.
func allowance(tolerations []corev1.Toleration, taints []corev1.Taint) (stay time.Duration, tolerated bool) {
	stay = forever
	for _, taint := range taints {
		i := slices.IndexFunc(tolerations, func(t corev1.Toleration) bool { return fit.Tolerates([]corev1.Toleration{t}, &taint) })
		if i < 0 {
			return 0, false
		}
		if seconds := tolerations[i].TolerationSeconds; seconds != nil && *seconds < int64(forever/time.Second) {
			stay = min(stay, time.Duration(max(*seconds, 0))*time.Second)
		}
	}
	return stay, true
}

func (c *controller) cancel(entry *store.Entry) {
	c.evictions.Forget(entry)
	c.evictions.Retry(entry, nil)
	if c.timed[entry] {
		delete(c.timed, entry)
		c.announce(entry, "Cancelling deletion of Pod ")
	}
}

func (c *controller) evict(entry *store.Entry) {
	if entry.Removed() {
		c.cancel(entry)
		return
	}
	delete(c.timed, entry)
	c.announce(entry, "Marking for deletion Pod ")
	pod := entry.Object.(*corev1.Pod)
	target := corev1.PodCondition{
		Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, ObservedGeneration: pod.Generation,
		Reason: "DeletionByTaintManager", Message: "Taint manager: deleting due to NoExecute taint",
	}
	if old := podstate.Condition(pod, target.Type); old == nil || old.Status != target.Status || old.Reason != target.Reason {
		pod, _ = podstate.WithCondition(pod, target, c.engine.Timestamp())
		c.client.UpdateStatus(pod)
	}
	c.evictions.Retry(entry, c.client.Delete(pod, metav1.DeleteOptions{}))
}

// announce records an event that, like the real one, names the pod without its UID.
func (c *controller) announce(entry *store.Entry, what string) {
	key := store.KeyOf(entry.Object)
	c.client.Normal(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}, "TaintManagerEviction", what+key.String())
}
