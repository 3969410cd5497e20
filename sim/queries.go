package sim

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/store"
)

// Pods returns copies of the pods, of any namespace, that all the selectors pick,
// by namespace and name. Like every query, it stays out of the client's Actions.
// It panics on a selector that makes no sense.
func (c *Cluster) Pods(selectors ...PodSelector) []corev1.Pod {
	query, err := queryFor(selectors)
	if err != nil {
		panic("sim: Pods: " + err.Error())
	}
	var found []*corev1.Pod
	c.read(func() { found = c.selectPods(query, selectors) })
	pods := make([]corev1.Pod, len(found))
	for i, pod := range found {
		pod.DeepCopyInto(&pods[i])
	}
	return pods
}

// Object is the type of a pointer to one of client-go's stored kinds, such as
// *appsv1.Deployment, or to one that [WithScheme] gave.
type Object interface {
	metav1.Object
	runtime.Object
}

// Get returns a copy of an object, or nil if there is none. The name of a namespaced
// object is "namespace/name", or just "name" in the default namespace. The kind
// may come before the name, as for [Cluster.Explain]. It panics on a name that no such object can have.
//
//	web := sim.Get[*appsv1.Deployment](c, "web")
func Get[T Object](c *Cluster, name string) T {
	return ask(c, "Get", func(s *store.Store) (T, error) { return store.Get[T](s, name) })
}

// List returns copies of every object of one kind, by namespace and name.
func List[T Object](c *Cluster) []T { return ask(c, "List", store.List[T]) }

// ask panics on a kind that the cluster does not know.
func ask[T any](c *Cluster, function string, f func(*store.Store) (T, error)) (result T) {
	var err error
	if c.read(func() { result, err = f(c.engine.Store) }); err != nil {
		panic(fmt.Sprintf("sim.%s: %v", function, err))
	}
	return result
}

// read runs f under the lock, unless the cluster cannot be read. An empty answer
// could then pass an assertion, so the cause fails the test.
func (c *Cluster) read(f func()) {
	if err := c.engine.Do(func() error { f(); return nil }); err != nil && !errors.Is(err, engine.ErrInHook) {
		c.misused(err)
	}
}

func queryFor(selectors []PodSelector) (query store.Query, err error) {
	for _, selector := range selectors {
		if selector == nil {
			return query, errors.New("a selector is nil")
		}
		if err := selector.narrow(&query); err != nil {
			return query, err
		}
	}
	return query, nil
}

func (c *Cluster) selectPods(query store.Query, selectors []PodSelector) []*corev1.Pod {
	s := c.engine.Store
	return store.Sort(slices.DeleteFunc(store.ViewOf[*corev1.Pod](s).List(query), func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(selectors, func(selector PodSelector) bool { return !selector.matches(s, pod) })
	}))
}
