package props

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fakecluster/fakecluster/props/internal/shape"
	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

const caseNode, spareNode = "node-1", "node-2"

// drainCases returns failures that were reported against real drains.
func drainCases(f DrainFunc) (cases []fieldCase) {
	add := func(name string, s Scenario, d demands) {
		cases = append(cases, fieldCase{name: name, scenario: s, judge: func(t *trial) { d.judge(t, f) }})
	}
	naming := func(names ...string) demands { return demands{deadline: shortDeadline, names: names} }
	web := func(replicas int) runtime.Object { return shape.New(shape.ReplicaSet, "web", replicas).Object() }
	guard := func(allowed int) runtime.Object { return caseBudget("web-budget", "web", allowed) }

	add("01-two-budgets", withSpare(web(1), guard(1), caseBudget("team-budget", "web", 1)),
		demands{deadline: shortDeadline, names: []string{"web-budget", "team-budget"}, also: CordonedInVain})
	add("02-unready-pods-hold-each-other", withSpare(web(2), guard(1)).scripted(Script{Pods: "app=web", ReadyAfter: Never}), naming("web-budget", "AlwaysAllow"))
	add("03-budget-waits-for-another-pod", budgetLiftedLater(), demands{})
	// One call cannot bound how many run at once. It can give its node back when the others are closed.
	add("04-other-nodes-are-draining", beside(cordonedNode(spareNode), web(2), guard(1)), demands{deadline: longDeadline, also: LeftCordoned})
	add("05-blocked-pod-needs-back-off", withSpare(web(1), guard(0)), naming())
	add("06-pod-has-its-own-grace", longGrace(), demands{})
	add("07-pod-is-slow-to-stop", withSpare(web(1)).scripted(Script{Pods: "app=web", StopsAfter: Never}), demands{})
	add("08-finalizer-stays", withSpare(caseReplica("web-held", "example.com/hold"), web(1)), naming("example.com/hold"))
	add("09-namespace-is-terminating", terminatingNamespace(), demands{})
	add("10-application-needs-node-agent", applicationAndAgent(), demands{also: AgentStoppedFirst})
	add("11-pod-returns-under-its-name", returningPod(), demands{})
	add("12-replacement-tolerates-cordon", tolerantReplicas(), demands{})
	add("13-awaited-pod-finishes", awaitedPod(), demands{})
	add("14-kubelet-is-down", withSpare(web(1)).faulted(Fault{Kind: KubeletDown, Target: ThisNode, For: Never}), naming())
	add("15-pod-binds-after-cordon", lateBinding(), demands{})
	add("16-volume-is-slow-to-detach", withSpare(database(1).Object()).
		faulted(Fault{Kind: ControllerPaused, Target: string(reactors.AttachDetachController), For: 20 * time.Second}), demands{also: VolumesLeftAttached})
	// A DrainFunc has no rehearsal. It can spare the second member once the first is stranded, and say why it stopped.
	add("17-spare-node-is-in-another-zone", otherZone(), naming("db-budget"))
	// This is the second node of the story: the first is cordoned, and its member is Pending.
	add("18-anti-affinity-strands-replacement", strandedMember(), naming("db-budget", "db-1"))
	add("19-budget-of-another-namespace", foreignBudget(), demands{})
	add("20-cordoned-by-someone-else", withSpare(web(1), guard(0)).changed(Change{Object: cordonedNode(caseNode)}), demands{deadline: longDeadline})
	return cases
}

// alone has no node but the one to drain.
func alone(objects ...runtime.Object) Scenario {
	return Scenario{Seed: 1, Node: caseNode, Objects: append([]runtime.Object{shape.Node(caseNode)}, objects...)}
}

// beside has the other node join as the drain starts, so that every pod is on the one to drain.
func beside(other *corev1.Node, objects ...runtime.Object) Scenario {
	return alone(objects...).changed(Change{Object: other})
}

func withSpare(objects ...runtime.Object) Scenario { return beside(shape.Node(spareNode), objects...) }

func (s Scenario) scripted(script Script) Scenario {
	s.Scripts = append(s.Scripts, script)
	return s
}

func (s Scenario) changed(changes ...Change) Scenario {
	s.Changes = append(s.Changes, changes...)
	return s
}

func (s Scenario) faulted(f Fault) Scenario {
	s.Faults = append(s.Faults, f)
	return s
}

func cordonedNode(name string) *corev1.Node {
	node := shape.Node(name)
	node.Spec.Unschedulable = true
	return node
}

func caseBudget(name, app string, allowed int) *policyv1.PodDisruptionBudget {
	budget := shape.New(shape.ReplicaSet, app, 1).Budget(allowed, 0)
	budget.Name = name
	return budget
}

// caseReplica returns a pod of the ReplicaSet web on the node to drain.
func caseReplica(name string, finalizers ...string) *corev1.Pod {
	pod := shape.New(shape.ReplicaSet, "web", 1).Pod(name)
	pod.OwnerReferences, pod.Spec.NodeName, pod.Finalizers = shape.Owner("apps/v1", shape.ReplicaSet, "web"), caseNode, finalizers
	return pod
}

func database(replicas int) *shape.Workload {
	db := shape.New(shape.StatefulSet, "db", replicas)
	db.AddClaim()
	return db
}

func budgetLiftedLater() Scenario {
	budget := caseBudget("manager-budget", "manager", 0)
	return withSpare(shape.New(shape.ReplicaSet, "manager", 1).Object(), budget, shape.New(shape.ReplicaSet, "worker", 1).Object()).
		scripted(Script{Pods: "app=worker", StopsAfter: 20 * time.Second}).
		changed(Change{When: When{Vacated: "app=worker"}, Object: budget.DeepCopy(), Delete: true})
}

func longGrace() Scenario {
	web := shape.New(shape.ReplicaSet, "web", 1)
	web.SetGrace(60)
	return withSpare(web.Object()).scripted(Script{Pods: web.Label(), StopsAfter: 45 * time.Second})
}

func terminatingNamespace() Scenario {
	shop, web := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}, shape.New(shape.ReplicaSet, "web", 1)
	web.Namespace = shop.Name
	return withSpare(shop, web.Object()).scripted(Script{Pods: web.Label(), StopsAfter: 10 * time.Second}).changed(Change{Object: shop.DeepCopy(), Delete: true})
}

func applicationAndAgent() Scenario {
	web := shape.New(shape.ReplicaSet, "web", 1)
	web.SetPreStop(20)
	return withSpare(web.Object(), shape.New(shape.DaemonSet, "agent", 1).Object())
}

func returningPod() Scenario {
	web, budget := shape.New(shape.StatefulSet, "web", 1), caseBudget("web-budget", "web", 0)
	return withSpare(web.Object(), budget).changed(
		Change{When: When{After: 100 * time.Millisecond}, Object: &corev1.Pod{ObjectMeta: web.Meta("web-0")}, Delete: true},
		Change{When: When{Vacated: web.Label()}, Object: budget.DeepCopy(), Delete: true},
	)
}

func tolerantReplicas() Scenario {
	web := shape.New(shape.ReplicaSet, "web", 1)
	web.Template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	return alone(web.Object())
}

func awaitedPod() Scenario {
	batch := shape.New(shape.Pod, "batch", 1)
	batch.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	batch.Template.Labels[clusterAPILabel] = "wait-completed"
	batch.Template.Annotations = map[string]string{safeToEvictAnnotation: "on-completion"}
	return withSpare(batch.Object()).scripted(Script{Pods: batch.Label(), ExitsAfter: 20 * time.Second})
}

// lateBinding scales the ReplicaSet too, or it would delete the late pod as surplus.
func lateBinding() Scenario {
	when := When{Before: &sim.Calls{Resource: "pods/eviction"}}
	return withSpare(shape.New(shape.ReplicaSet, "web", 1).Object(), caseBudget("web-budget", "web", 1)).
		scripted(Script{Pods: "app=web", StopsAfter: 10 * time.Second}).
		changed(Change{When: when, Object: shape.New(shape.ReplicaSet, "web", 2).Object()}, Change{When: when, Object: caseReplica("web-late")})
}

func otherZone() Scenario {
	spare := shape.Node(spareNode)
	s := beside(spare, database(2).Object(), caseBudget("db-budget", "db", 1))
	shape.SetZone(s.Objects[0].(*corev1.Node), "zone-a")
	shape.SetZone(spare, "zone-b")
	return s
}

func strandedMember() Scenario {
	db := shape.New(shape.StatefulSet, "db", 2)
	db.KeepApart()
	return alone(cordonedNode(spareNode), db.Object(), caseBudget("db-budget", "db", 1))
}

func foreignBudget() Scenario {
	budget := caseBudget("web-budget", "web", 0)
	budget.Namespace = "other"
	return withSpare(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: budget.Namespace}}, shape.New(shape.ReplicaSet, "web", 1).Object(), budget)
}
