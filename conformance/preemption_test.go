package conformance

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

var preemptionScenarios = []scenario{
	{"preemption-victim", contested(preemptsOneVictim)},
	{"preemption-reprieve", contested(reprievesWhatFits)},
	{"preemption-refusals", contested(cannotPreempt)},
	{"preemption-node-by-priority", contested(picksNodeByPriority)},
	{"preemption-node-by-count", contested(picksNodeByCount)},
	{"preemption-start-times", contested(sparesTheOldest)},
	{"preemption-budget-node", contested(picksNodeByBudget)},
	{"preemption-budget-victim", contested(picksVictimByBudget)},
	{"preemption-nomination", contested(nominationHoldsRoom)},
	{"preemption-outranked", contested(nominationIsOutranked)},
	{"preemption-terminating-victim", contested(victimIsLeavingAnyway)},
	{"preemption-elsewhere", contested(nomineeGoesElsewhere)},
	{"preemption-nomination-lost", contested(nomineeLosesItsNode)},
	{"preemption-host-port", contested(preemptsForAPort)},
	{"preemption-anti-affinity", contested(preemptsForAntiAffinity)},
	{"preemption-affinity", contested(keepsThePodItNeeds)},
	{"preemption-spread", contested(preemptsForSpread)},
	{"preemption-back-off", contested(backOffIsNotWaitedFor)},
}

// A contest is a session among pods of several priorities. A pod that is deleted stays
// until it is released: KWOK waits for its finalizer, and a kubelet for its preStop hook.
type contest struct{ *session }

func contested(run func(contest)) func(*session) {
	return func(s *session) {
		c := contest{s}
		s.t.Cleanup(func() {
			for _, pod := range must(s.pods().List(s.ctx, listOpts)).Items {
				c.release(pod.Name)
			}
		})
		run(c)
	}
}

func (c contest) pod(name string) *corev1.Pod { return must(c.pods().Get(c.ctx, name, getOpts)) }

func (c contest) class(priority int32, policy corev1.PreemptionPolicy) string {
	classes := c.client.SchedulingV1().PriorityClasses()
	name := fmt.Sprint(c.ns, "-", priority, "-", len(policy))
	if errOf(classes.Create(c.ctx, &schedulingv1.PriorityClass{ObjectMeta: named(name), Value: priority, PreemptionPolicy: &policy}, createOpts)) == nil {
		c.t.Cleanup(func() { _ = classes.Delete(c.ctx, name, deleteOpts) })
	}
	return name
}

// add creates a pod whose app is the first letter of its name.
func (c contest) add(name string, priority int32, cpu string, changes ...func(*corev1.PodSpec)) {
	pod := newPod(name, name[:1], "")
	pod.Finalizers = []string{"example.com/hold"}
	pod.Spec.TerminationGracePeriodSeconds = ptr.To[int64](600)
	pod.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 600}}}
	asks("cpu", cpu)(&pod.Spec)
	for _, change := range changes {
		change(&pod.Spec)
	}
	pod.Spec.PriorityClassName = c.class(priority, ptr.Deref(pod.Spec.PreemptionPolicy, corev1.PreemptLowerPriority))
	c.await("admission to know the class", func() bool { return errOf(c.pods().Create(c.ctx, pod, createOpts)) == nil })
}

// occupy runs a pod on a node.
func (c contest) occupy(node, name string, priority int32, cpu string, changes ...func(*corev1.PodSpec)) {
	c.add(name, priority, cpu, append(changes, func(p *corev1.PodSpec) { p.NodeSelector = map[string]string{"role": node} })...)
	c.await(name+" to run", func() bool { return c.pod(name).Status.Phase == corev1.PodRunning })
}

// enter adds a pod, and notes all pods once the scheduler has dealt with it.
func (c contest) enter(name string, priority int32, cpu string, changes ...func(*corev1.PodSpec)) {
	c.add(name, priority, cpu, changes...)
	c.await("a verdict on "+name, func() bool { return len(c.pod(name).Status.Conditions) > 0 })
	c.standings("after " + name)
}

func (c contest) release(name string) {
	_ = c.pods().Delete(c.ctx, name, *metav1.NewDeleteOptions(0))
	_, _ = c.pods().Patch(c.ctx, name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), patchOpts)
}

// finish lets the terminating pods go, and waits until the named pod has a node.
func (c contest) finish(name string) {
	for _, pod := range must(c.pods().List(c.ctx, listOpts)).Items {
		if pod.DeletionTimestamp != nil {
			c.release(pod.Name)
		}
	}
	c.await("a node for "+name, func() bool { return c.pod(name).Spec.NodeName != "" })
	c.standings("without the victims")
}

// standings cannot settle, since the simulator would wait for the victims to stop.
func (c contest) standings(label string) {
	time.Sleep(1500 * time.Millisecond)
	c.notef("%s:", label)
	for _, pod := range must(c.pods().List(c.ctx, listOpts)).Items {
		c.notef("  %s: node %q, nominated %q, terminating %t", pod.Name, pod.Spec.NodeName, pod.Status.NominatedNodeName, pod.DeletionTimestamp != nil)
		for _, cond := range pod.Status.Conditions {
			if cond.Type == corev1.DisruptionTarget || cond.Type == corev1.PodScheduled && cond.Status != corev1.ConditionTrue {
				c.notef("    %s=%s %s at %d: %s", cond.Type, cond.Status, cond.Reason, cond.ObservedGeneration, cond.Message)
			}
		}
	}
}

func (c contest) nodes(cpu string, names ...string) {
	for _, name := range names {
		c.addNode(name, cpu)
	}
}

func (c contest) protect(appName string, minAvailable, healthy int32) {
	must(c.budgets().Create(c.ctx, newBudget(appName, appName, fmt.Sprint(minAvailable), ""), createOpts))
	c.await("the budget", func() bool { return must(c.budgets().Get(c.ctx, appName, getOpts)).Status.CurrentHealthy == healthy })
	time.Sleep(time.Second)
}

func neverPreempts(p *corev1.PodSpec) { p.PreemptionPolicy = ptr.To(corev1.PreemptNever) }

func perRole(appName string) []corev1.PodAffinityTerm {
	return []corev1.PodAffinityTerm{{TopologyKey: "role", LabelSelector: &metav1.LabelSelector{MatchLabels: app(appName)}}}
}

func preemptsOneVictim(c contest) {
	c.nodes("2", "a")
	c.occupy("a", "low", 1, "2")
	c.enter("high", 9, "1")
	c.events("Pod", "low", "Preempted")
	c.finish("high")
	c.events("Pod", "high", "FailedScheduling", "Scheduled")
}

func reprievesWhatFits(c contest) {
	c.nodes("6", "a")
	for i, cpu := range []string{"1", "1", "3", "1"} {
		c.occupy("a", fmt.Sprint("low", i+1), int32(i+1), cpu)
	}
	c.enter("high", 9, "3")
	c.finish("high")
}

func cannotPreempt(c contest) {
	c.nodes("2", "a", "b")
	c.nodes("1", "c")
	c.occupy("a", "peer", 5, "2")
	c.occupy("b", "top", 9, "1")
	c.occupy("b", "low", 1, "1")
	c.enter("wide", 5, "2")
	c.enter("polite", 20, "2", neverPreempts)
	c.enter("huge", 20, "3")
}

func picksNodeByPriority(c contest) {
	c.nodes("2", "a", "b", "c")
	c.occupy("a", "a5", 5, "2")
	c.occupy("b", "b3", 3, "1")
	c.occupy("b", "b2", 2, "1")
	c.occupy("c", "c3", 3, "1")
	c.occupy("c", "c1", 1, "1")
	c.enter("high", 9, "2")
	c.finish("high")
}

func picksNodeByCount(c contest) {
	c.nodes("2", "a", "b")
	c.occupy("a", "a3", 3, "2")
	c.occupy("b", "b3", 3, "1")
	c.occupy("b", "b0", -5, "1")
	c.enter("high", 9, "2")
	c.finish("high")
}

func sparesTheOldest(c contest) {
	c.nodes("2", "a", "b")
	for _, name := range []string{"b2", "a1", "a2", "b1"} {
		c.occupy(name[:1], name, 1, "1")
		time.Sleep(1100 * time.Millisecond) // start times are in seconds
	}
	c.enter("high", 9, "1")
}

func picksNodeByBudget(c contest) {
	c.nodes("2", "a", "b")
	c.occupy("a", "guarded", 1, "2")
	c.occupy("b", "free", 5, "2")
	c.protect("g", 1, 1)
	c.enter("high", 9, "2")
	c.finish("high")
	c.enter("higher", 9, "2")
}

func picksVictimByBudget(c contest) {
	c.nodes("3", "a")
	c.occupy("a", "g1", 1, "1")
	c.occupy("a", "g2", 2, "1")
	c.occupy("a", "free", 5, "1")
	c.protect("g", 1, 2)
	c.enter("high", 9, "1")
}

func nominationHoldsRoom(c contest) {
	c.nodes("3", "a")
	c.occupy("a", "low", 1, "2")
	c.enter("high", 9, "3")
	c.enter("small", 1, "1")
	c.enter("top", 20, "1", neverPreempts)
	c.release("top")
	c.standings("without top")
	c.finish("high")
}

func nominationIsOutranked(c contest) {
	c.nodes("2", "a")
	c.occupy("a", "low", 1, "2")
	c.enter("middle", 5, "2")
	c.enter("high", 9, "2")
	c.finish("high")
}

func victimIsLeavingAnyway(c contest) {
	c.nodes("2", "a")
	c.occupy("a", "leaving", 1, "2")
	check(c.pods().Delete(c.ctx, "leaving", deleteOpts))
	time.Sleep(500 * time.Millisecond)
	c.enter("high", 9, "2")
	c.events("Pod", "leaving", "Preempted")
	c.finish("high")
}

func nomineeGoesElsewhere(c contest) {
	c.nodes("2", "a", "b")
	c.occupy("a", "low", 1, "2")
	c.occupy("b", "top", 20, "2")
	c.enter("high", 9, "2")
	c.release("top")
	c.await("a node for high", func() bool { return c.pod("high").Spec.NodeName != "" })
	c.standings("without top")
}

func nomineeLosesItsNode(c contest) {
	c.nodes("2", "a", "b")
	c.occupy("a", "low", 1, "2")
	c.occupy("b", "top", 20, "1")
	c.occupy("b", "tiny", 20, "1m")
	c.enter("high", 9, "2")
	nodes := c.client.CoreV1().Nodes()
	must(nodes.Patch(c.ctx, c.ns+"-a", types.MergePatchType, []byte(`{"spec":{"unschedulable":true}}`), patchOpts))
	time.Sleep(time.Second)
	c.release("tiny")
	c.standings("after a cordon")
}

func preemptsForAPort(c contest) {
	port := func(p *corev1.PodSpec) {
		p.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 8080}}
	}
	c.nodes("8", "a")
	c.occupy("a", "listener", 2, "1", port)
	c.occupy("a", "bystander", 1, "1")
	c.enter("high", 9, "1", port)
	c.finish("high")
}

func preemptsForAntiAffinity(c contest) {
	shuns := func(appName string) func(*corev1.PodSpec) {
		return func(p *corev1.PodSpec) {
			p.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: perRole(appName)}}
		}
	}
	c.nodes("8", "a")
	c.occupy("a", "shunned", 3, "1")
	c.occupy("a", "loner", 2, "1", shuns("h"))
	c.occupy("a", "bystander", 1, "1")
	c.enter("high", 9, "1", shuns("s"))
	c.finish("high")
}

func keepsThePodItNeeds(c contest) {
	c.nodes("2", "a", "b")
	c.occupy("a", "friend", 1, "1")
	c.occupy("a", "low", 1, "1")
	c.enter("high", 9, "1", func(p *corev1.PodSpec) {
		p.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: perRole("f")}}
	})
}

func preemptsForSpread(c contest) {
	c.nodes("8", "a")
	c.nodes("1", "b")
	c.occupy("b", "top", 20, "1")
	for i, name := range slices.Backward([]string{"w1", "w2", "w3"}) {
		c.occupy("a", name, int32(i+1), "1")
	}
	c.enter("w9", 9, "1", func(p *corev1.PodSpec) {
		p.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 2, TopologyKey: "role", WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: &metav1.LabelSelector{MatchLabels: app("w")},
		}}
	})
	c.finish("w9")
}

// backOffIsNotWaitedFor shows that an idle scheduler does not wait for a back-off of ten seconds.
func backOffIsNotWaitedFor(c contest) {
	c.nodes("6", "a")
	for i := range 6 {
		c.occupy("a", fmt.Sprint("top", i), 20, "1")
	}
	c.add("wide", 9, "6")
	for i := range 6 {
		time.Sleep(300 * time.Millisecond)
		c.release(fmt.Sprint("top", i))
	}
	c.standings("soon after the sixth try")
}
