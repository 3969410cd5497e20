package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
)

// An amount is of one resource: thousandths of a CPU, or whole units of any other.
type amount struct {
	name corev1.ResourceName
	n    int64
}

type amounts []amount

func (a amounts) of(name corev1.ResourceName) int64 {
	for _, one := range a {
		if one.name == name {
			return one.n
		}
	}
	return 0
}

func (a *amounts) add(others amounts, sign int64) {
	for _, other := range others {
		if i := slices.IndexFunc(*a, func(one amount) bool { return one.name == other.name }); i >= 0 {
			(*a)[i].n += sign * other.n
		} else {
			*a = append(*a, amount{other.name, sign * other.n})
		}
	}
}

func units(name corev1.ResourceName, q resource.Quantity) int64 {
	if name == corev1.ResourceCPU {
		return q.MilliValue()
	}
	return q.Value()
}

func (a amount) String() string {
	if a.name == corev1.ResourceCPU {
		return resource.NewMilliQuantity(a.n, resource.DecimalSI).String()
	}
	return resource.NewQuantity(a.n, resource.BinarySI).String()
}

func requestsOf(pod *corev1.Pod) amounts {
	var list corev1.ResourceList
	if spec := &pod.Spec; len(spec.Containers) == 1 && len(spec.InitContainers) == 0 && spec.Overhead == nil && spec.Resources == nil {
		list = spec.Containers[0].Resources.Requests
	} else {
		list = resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	}
	requests := append(make(amounts, 0, len(list)+1), amount{corev1.ResourcePods, 1})
	for name, quantity := range list {
		if n := units(name, quantity); n > 0 && name != corev1.ResourcePods {
			requests = append(requests, amount{name, n})
		}
	}
	slices.SortFunc(requests, func(a, b amount) int { return cmp.Compare(a.name, b.name) })
	return requests
}

// A limit says how much of a resource a node has. ok is false if there is no limit.
type limit func(node *corev1.Node, name corev1.ResourceName) (quantity resource.Quantity, ok bool)

// Shortage says what the node lacked for a scheduler to choose it, or returns "". A minimal
// fixture may be taken to have any amount of what it does not list, but for extended resources.
func (c Choice) Shortage() string {
	return c.shortage(c.knew, func(node *corev1.Node, name corev1.ResourceName) (resource.Quantity, bool) {
		list := node.Status.Allocatable
		if list == nil {
			list = node.Status.Capacity
		}
		quantity, listed := list[name]
		return quantity, listed || c.exact || len(list) > 0 && strings.Contains(string(name), "/")
	})
}

// Overrun says what the node lacked for its kubelet to admit the pod beside those that run, or returns "".
func (c Choice) Overrun() string {
	admitted := func(r *resident) bool {
		return r != c.resident && r.pod.Status.Phase == corev1.PodRunning && (!r.staged || !c.within(r.placed))
	}
	return c.shortage(admitted, func(node *corev1.Node, name corev1.ResourceName) (resource.Quantity, bool) {
		quantity, listed := node.Status.Allocatable[name]
		return quantity, listed
	})
}

func (c Choice) shortage(counts func(*resident) bool, limitOf limit) string {
	holds := func(node *corev1.Node, a amount) bool {
		quantity, limited := limitOf(node, a.name)
		return !limited || a.n <= units(a.name, quantity)
	}
	requests := c.requests
	if c.exact {
		requests = requestsOf(c.pod)
	}
	for _, own := range requests {
		node := c.target.node
		if node == nil || !c.exact && holds(node, amount{own.name, c.target.requested.of(own.name)}) {
			continue
		}
		total := own
		for _, r := range c.target.residents {
			if counts(r) {
				total.n += r.requests.of(own.name)
			}
		}
		if nodes, ok := c.versions(); ok && !slices.ContainsFunc(nodes, func(n *corev1.Node) bool { return holds(n, total) }) {
			quantity, _ := limitOf(node, own.name)
			return fmt.Sprintf("its pods request %s %s, and it has %s", total, own.name, amount{own.name, units(own.name, quantity)})
		}
	}
	return ""
}
