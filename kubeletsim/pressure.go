package kubeletsim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/fit"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// A kubelet's defaults.
const (
	memoryThresholdBytes = 100 << 20
	diskThresholdShare   = 10              // a tenth
	transitionPeriod     = 5 * time.Minute // for which a condition outlasts its cause
	evictionPause        = time.Second     // from one victim's end to the next look
)

// pressure is the state of one resource that a node can run out of.
type pressure struct {
	systemBytes int64 // used outside pods
	short       bool  // at the last look
	until       time.Time
}

func (p *pressure) active(now time.Time) bool { return p.short || now.Before(p.until) }

// pressured lists the resources in the order in which they are reclaimed.
var pressured = [...]corev1.ResourceName{corev1.ResourceMemory, corev1.ResourceEphemeralStorage}

func (m *machine) pressure(name corev1.ResourceName) *pressure {
	if name == corev1.ResourceMemory {
		return &m.memory
	}
	return &m.disk
}

// SetSystemUsage says how much of a node's memory or disk is used outside pods. The caller holds the engine's lock.
func (k *kubelets) SetSystemUsage(name string, resourceName corev1.ResourceName, quantity resource.Quantity) error {
	node, err := k.node(name)
	if err != nil {
		return err
	}
	if !slices.Contains(pressured[:], resourceName) {
		return fmt.Errorf("a node can run out of memory or ephemeral-storage, not %q", resourceName)
	}
	if _, has := node.Status.Capacity[resourceName]; !has {
		return fmt.Errorf("the node's capacity has no %s", resourceName)
	}
	k.warnOfFixtures(node, "pressure")
	k.machine(name).pressure(resourceName).systemBytes = bytesOf(quantity)
	k.pressureQueue.AddAt(name, k.nextBeat(node))
	return nil
}

// bytesOf keeps sums from overflowing.
func bytesOf(q resource.Quantity) int64 { return int64(min(q.AsApproximateFloat64(), 1<<50)) }

// usageChanged has a node look for pressure in its own time, if it may have any.
func (k *kubelets) usageChanged(name string, work bool) {
	if m := k.machines[name]; k.usageScripted || m != nil && (m.memory.systemBytes+m.disk.systemBytes > 0 || m.memory.short || m.disk.short) {
		if node := k.nodes.Get(store.Key{Name: name}); node != nil && work {
			k.pressureQueue.AddAt(name, k.nextBeat(node))
		} else if node != nil && (m == nil || m.victim == nil) {
			k.pressureQueue.AddDeadline(name, k.nextBeat(node))
		}
	}
}

// A consumer is a pod's share of one resource.
type consumer struct {
	entry           *store.Entry
	pod             *corev1.Pod
	used, requested int64
	offenders       string
}

// relieve looks for pressure on a node, and evicts at most one pod.
func (k *kubelets) relieve(name string) {
	node := k.nodes.Get(store.Key{Name: name})
	if node == nil || k.down(name) {
		return
	}
	m, now := k.machine(name), k.engine.Loop.Now()
	if m.victim != nil && !m.victim.Removed() && !podstate.Finished(m.victim.Object.(*corev1.Pod)) {
		k.lookAgain(name, m.victim, evictionPause)
		return
	}
	m.victim = nil
	for _, resourceName := range pressured {
		capacity, has := node.Status.Capacity[resourceName]
		p, consumers, threshold := m.pressure(resourceName), k.consumers(name, resourceName), int64(memoryThresholdBytes)
		if resourceName != corev1.ResourceMemory {
			threshold = bytesOf(capacity) / diskThresholdShare
		}
		available := bytesOf(capacity) - p.systemBytes
		for _, c := range consumers {
			available -= c.used
		}
		wasShort := p.short
		if p.short = has && available < threshold; wasShort && !p.short {
			p.until = now.Add(transitionPeriod - beatPeriod) // from the look before this
		}
		if p.short != wasShort {
			k.nodeQueue.AddAt(name, now)
		}
		if p.short && m.victim == nil {
			k.recordAbout(node, engine.Event{Warning: true, Reason: "EvictionThresholdMet", Message: "Attempting to reclaim " + string(resourceName)})
			m.victim = k.evictWorst(node, consumers, fmt.Sprintf("The node was low on resource: %s. Threshold quantity: %s, available: %s. ",
				resourceName, binary(threshold), binary(max(0, available))))
		}
	}
	if m.victim != nil {
		k.lookAgain(name, m.victim, evictionPause+noticeTime*5/4)
	}
}

func (k *kubelets) lookAgain(node string, victim *store.Entry, after time.Duration) {
	if at := k.engine.Loop.Now().Add(after); k.replacesEvicted(victim.Object.(*corev1.Pod)) {
		k.pressureQueue.AddDeadline(node, at)
	} else {
		k.pressureQueue.AddAt(node, at)
	}
}

// weighs reports whether the script could put a node under pressure.
func (s *script) weighs() bool {
	return slices.ContainsFunc(pressured[:], func(name corev1.ResourceName) bool {
		_, scripted := s.uses[name]
		return scripted
	})
}

func binary(bytes int64) string { return resource.NewQuantity(bytes, resource.BinarySI).String() }

// consumers returns the pods that run on a node.
func (k *kubelets) consumers(node string, name corev1.ResourceName) (consumers []consumer) {
	for _, entry := range k.podsOn(node) {
		pod := entry.Object.(*corev1.Pod)
		if entry.Held || podstate.Finished(pod) {
			continue
		}
		c := consumer{entry: entry, pod: pod, requested: bytesOf(resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})[name])}
		for spec := range podstate.Containers(&pod.Spec) {
			if status := reportedStatus(entry, spec.Name); status == nil || status.State.Running == nil {
				continue
			}
			used, requested := k.unitsUsed(pod, spec, name, k.scriptOf(pod, spec.Name).uses[name]), spec.Resources.Requests[name]
			if c.used += used; used > bytesOf(requested) {
				c.offenders += fmt.Sprintf("Container %s was using %s, request is %s, has larger consumption of %s. ", spec.Name, binary(used), &requested, name)
			}
			if limit, has := spec.Resources.Limits[name]; has && used > bytesOf(limit) {
				k.engine.WarnAbout(pod, "spec.containers.resources.limits", fmt.Sprintf("a script has container %s use more %s than its limit, which does not stop it here: script that too", spec.Name, name))
			}
		}
		consumers = append(consumers, c)
	}
	return consumers
}

// evictWorst evicts one pod, unless all are critical. Those that use more than they asked for go
// first, then those of lower priority, then those that are furthest over their request.
func (k *kubelets) evictWorst(node *corev1.Node, consumers []consumer, message string) *store.Entry {
	consumers = slices.DeleteFunc(consumers, func(c consumer) bool { return critical(c.pod) })
	if len(consumers) == 0 {
		return nil
	}
	within := func(c consumer) int {
		if c.used > c.requested {
			return 0
		}
		return 1
	}
	worst := slices.MinFunc(consumers, func(a, b consumer) int {
		return cmp.Or(within(a)-within(b), cmp.Compare(ptr.Deref(a.pod.Spec.Priority, 0), ptr.Deref(b.pod.Spec.Priority, 0)),
			cmp.Compare(b.used-b.requested, a.used-a.requested), store.KeyOf(a.pod).Compare(store.KeyOf(b.pod)))
	})
	k.evict(worst.entry, node, message+worst.offenders)
	return worst.entry
}

func critical(pod *corev1.Pod) bool {
	return ptr.Deref(pod.Spec.Priority, 0) >= criticalPriority || pod.Annotations[corev1.MirrorPodAnnotationKey] != ""
}

// refusalUnderPressure returns why a node that is short of something takes no such pod, or "".
func (k *kubelets) refusalUnderPressure(pod *corev1.Pod) string {
	m, now := k.machines[pod.Spec.NodeName], k.engine.Loop.Now()
	if m == nil || critical(pod) {
		return ""
	}
	var conditions []string
	if m.memory.active(now) {
		conditions = append(conditions, string(corev1.NodeMemoryPressure))
	}
	taint := corev1.Taint{Key: corev1.TaintNodeMemoryPressure, Effect: corev1.TaintEffectNoSchedule}
	if m.disk.active(now) {
		conditions = append(conditions, string(corev1.NodeDiskPressure))
	} else if len(conditions) == 0 || pod.Status.QOSClass != corev1.PodQOSBestEffort || fit.Tolerates(pod.Spec.Tolerations, &taint) {
		return ""
	}
	return "The node had condition: [" + strings.Join(conditions, " ") + "]. "
}
