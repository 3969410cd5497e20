package workload

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
)

// A Controller is what the controller of each kind of workload embeds.
type Controller struct {
	Engine    *engine.Engine
	Client    engine.Client
	Pods      store.View[*corev1.Pod]
	Selectors *store.Selectors // of the workloads
	Queue     *loop.Queue[store.Key]
}

// NewController returns a Controller for workloads of type T that acts as actor, and
// calls sync about delay after a key is queued. The caller subscribes to changes.
func NewController[T kinds.Object](e *engine.Engine, actor string, delay time.Duration, selector func(T) *metav1.LabelSelector, sync func(store.Key)) Controller {
	c := Controller{
		Engine: e, Client: e.Client(actor), Pods: store.ViewOf[*corev1.Pod](e.Store),
		Selectors: store.IndexSelectors(store.ViewOf[T](e.Store), selector), Queue: loop.NewQueue(e.Loop, actor, delay, sync),
	}
	RetryEarly(e, c.Queue)
	queue := c.Queue
	e.LimitPods(kinds.For[T](), func() {
		for _, key := range slices.SortedFunc(slices.Values(queue.Failing()), store.Key.Compare) {
			queue.Add(key)
		}
	})
	return c
}

// CheckLimit returns why the simulator has no room for a new pod of owner, and records that as an event.
func (c *Controller) CheckLimit(owner kinds.Object) error {
	err := c.Engine.CheckPodLimit(owner)
	if err != nil {
		c.Client.Warning(owner, "FailedCreate", "Error creating: "+err.Error())
	}
	return err
}
