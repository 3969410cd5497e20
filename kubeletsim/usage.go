package kubeletsim

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/podscript"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// Uses has running containers use so much "cpu", "memory" or "ephemeral-storage", instead of half of what
// they request and at least 1m or 1Mi. Usage decides whether a node is under pressure, and whom it evicts
// first. It is also what autoscalers see, and what metrics.k8s.io reports.
func Uses(name corev1.ResourceName, quantity string) Behavior {
	b, _ := uses("Uses", name, quantity)
	return b
}

// UsesInTotal is [Uses] for a load that is balanced: the selected pods that are ready and not
// terminating use equal parts of the quantity, so more replicas use less each, and an autoscaler
// converges. The other pods use 1m or 1Mi. A pod's part is split evenly among the containers reached.
func UsesInTotal(name corev1.ResourceName, quantity string) Behavior {
	b, amount := uses("UsesInTotal", name, quantity)
	b.total = func(among *sharers) func(*script) {
		among.pressing = among.pressing || name != corev1.ResourceCPU
		total := use{&amount, among}
		return func(s *script) { s.uses = with(s.uses, name, total) }
	}
	return b
}

func uses(function string, name corev1.ResourceName, quantity string) (Behavior, resource.Quantity) {
	amount, err := resource.ParseQuantity(quantity)
	b := Behavior{aspect: usageAspect, topic: string(name), apply: func(s *script) { s.uses = with(s.uses, name, use{amount: &amount}) }}
	if err != nil || amount.Sign() < 0 || name != corev1.ResourceCPU && !slices.Contains(pressured[:], name) {
		b.err = fmt.Errorf(`%s(%q, %q): want cpu, memory or ephemeral-storage, and a quantity that is not negative, such as "500m" or "2Gi"`, function, name, quantity)
	}
	return b, amount
}

// A use is what a script says of one resource.
type use struct {
	amount *resource.Quantity // nil for the default
	among  *sharers           // nil unless the amount is a total
}

// sharers are the ready pods of one selection.
type sharers struct {
	podscript.Selection
	ready    map[*store.Entry]bool
	pressing bool                // they share something that a node can run out of
	shrunk   *loop.Queue[string] // has their nodes look for pressure, once for a burst of departures
}

// share returns the behaviours with their totals bound to the selected pods.
func (k *kubelets) share(pods podscript.Selection, behaviors []Behavior) []Behavior {
	behaviors = slices.Clone(behaviors)
	for i, b := range behaviors {
		if b.total != nil {
			behaviors[i].apply = b.total(k.sharersOf(pods))
		}
	}
	return behaviors
}

func (k *kubelets) sharersOf(pods podscript.Selection) *sharers {
	if i := slices.IndexFunc(k.sharers, func(s *sharers) bool { return s.Choice == pods.Choice }); i >= 0 {
		return k.sharers[i]
	}
	s := &sharers{Selection: pods, ready: map[*store.Entry]bool{}}
	for _, pod := range k.selected(pods) {
		if podstate.Healthy(pod) {
			s.ready[k.pods.Entry(store.KeyOf(pod))] = true
		}
	}
	s.shrunk = loop.NewQueue(k.engine.Loop, "shared usage", 0, func(string) {
		for _, pod := range k.selected(pods) {
			k.usageChanged(pod.Spec.NodeName, false)
		}
	})
	k.sharers = append(k.sharers, s)
	return s
}

func (k *kubelets) selected(pods podscript.Selection) []*corev1.Pod {
	return slices.DeleteFunc(k.pods.List(pods.Within), func(pod *corev1.Pod) bool { return !pods.Matches(pod) })
}

// usageRescripted follows a new script: it drops the sharers that it left without a total, and tells of the pods that it reaches.
func (k *kubelets) usageRescripted(pods podscript.Selection, behaviors []Behavior) {
	if !slices.ContainsFunc(behaviors, func(b Behavior) bool { return b.aspect == usageAspect || b.aspect == everything }) {
		return
	}
	if !slices.ContainsFunc(k.rules.byChoice[pods.Choice], func(r rule) bool { return r.total != nil }) {
		k.sharers = slices.DeleteFunc(k.sharers, func(s *sharers) bool { return s.Choice == pods.Choice })
	}
	if tell := k.engine.Usage.Scripted; tell != nil {
		for _, pod := range k.selected(pods) {
			tell(pod)
		}
	}
}

// reshare follows a change to a pod, which is nil if it has gone.
func (k *kubelets) reshare(pod *corev1.Pod, entry *store.Entry) {
	for _, s := range k.sharers {
		switch ready := pod != nil && podstate.Healthy(pod) && s.Matches(pod); {
		case ready == s.ready[entry]:
			continue
		case ready:
			s.ready[entry] = true
		default:
			if delete(s.ready, entry); s.pressing {
				s.shrunk.AddDeadline(s.Value, k.engine.Loop.Now())
			}
		}
		if tell := k.engine.Usage.Reshared; tell != nil {
			tell()
		}
	}
}

// unitsUsed returns how much of a resource a container uses while it runs, in thousandths of a CPU or in bytes.
func (k *kubelets) unitsUsed(pod *corev1.Pod, spec *corev1.Container, name corev1.ResourceName, u use) int64 {
	units, least := bytesOf, int64(1<<20)
	if name == corev1.ResourceCPU {
		units, least = millisOf, 1
	}
	switch {
	case u.amount == nil:
		return max(units(spec.Resources.Requests[name])/2, least)
	case u.among == nil:
		return units(*u.amount)
	case !u.among.ready[k.pods.Entry(store.KeyOf(pod))]:
		return least
	}
	containers := 1
	for other := range podstate.Containers(&pod.Spec) {
		if other.Name != spec.Name && k.scriptOf(pod, other.Name).uses[name] == u && !isInitializer(pod, other) {
			containers++
		}
	}
	return units(*u.amount) / int64(len(u.among.ready)*containers)
}

// isInitializer is true of an init container that is no sidecar, and so has ended in a ready pod.
func isInitializer(pod *corev1.Pod, c *corev1.Container) bool {
	return c.RestartPolicy == nil && slices.ContainsFunc(pod.Spec.InitContainers, func(init corev1.Container) bool { return init.Name == c.Name })
}

// millisOf keeps sums from overflowing.
func millisOf(q resource.Quantity) int64 {
	const mostCPUs = 1 << 30
	if q.AsApproximateFloat64() > mostCPUs {
		return mostCPUs * 1000
	}
	return q.MilliValue()
}

// measureSystem is the engine's Usage.OfSystem.
func (k *kubelets) measureSystem(node string) (memoryBytes int64, up bool) {
	if m := k.machines[node]; m != nil {
		memoryBytes = m.memory.systemBytes
	}
	return memoryBytes, !k.down(node)
}

// measure is the engine's Usage.OfPod.
func (k *kubelets) measure(entry *store.Entry) (running []engine.ContainerUsage) {
	pod := entry.Object.(*corev1.Pod)
	if podstate.Finished(pod) || k.down(pod.Spec.NodeName) {
		return nil
	}
	for spec := range podstate.Containers(&pod.Spec) {
		status := reportedStatus(entry, spec.Name)
		if status == nil || status.State.Running == nil || status.Name == "" && isInitializer(pod, spec) {
			continue
		}
		uses := k.scriptOf(pod, spec.Name).uses
		cpu, memory := uses[corev1.ResourceCPU], uses[corev1.ResourceMemory]
		running = append(running, engine.ContainerUsage{
			Name: spec.Name, Shared: cpu.among != nil || memory.among != nil,
			CPUMilli: k.unitsUsed(pod, spec, corev1.ResourceCPU, cpu), MemoryBytes: k.unitsUsed(pod, spec, corev1.ResourceMemory, memory),
		})
	}
	return running
}
