package props

import (
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/props/internal/draw"
	"github.com/fakecluster/fakecluster/props/internal/shape"
	"github.com/fakecluster/fakecluster/sim"
)

func bystanderSituation() drainSituation {
	return drainSituation{weight: 8, anywhere: true, arrange: drainPart.bystander}
}

// mildSituations are those that any policy can drain, given a spare node. The plainest come first.
func mildSituations() []drainSituation {
	some, several := Between(1, math.MaxInt32), Between(2, math.MaxInt32)
	statefulSet, replicaSet, pod := []string{shape.StatefulSet}, []string{shape.ReplicaSet}, []string{shape.Pod}
	return []drainSituation{
		bystanderSituation(),
		{weight: 7, replicas: several, arrange: drainPart.oneAtATime},
		{weight: 4, replicas: some, arrange: drainPart.stopsSlowly},
		{weight: 4, replicas: some, arrange: drainPart.hasOwnGrace},
		{weight: 3, kinds: []string{shape.DaemonSet}, arrange: func(drainPart) {}},
		{weight: 3, kinds: pod, arrange: drainPart.mirror},
		{weight: 3, kinds: pod, arrange: drainPart.finished},
		{weight: 3, kinds: []string{shape.Job}, replicas: some, arrange: drainPart.finishesSoon},
		{weight: 3, kinds: statefulSet, replicas: some, arrange: func(p drainPart) { p.w.AddClaim() }},
		{weight: 3, kinds: statefulSet, replicas: some, ownNodes: true, arrange: drainPart.zonal},
		{weight: 3, replicas: some, anywhere: true, arrange: drainPart.onePerNode},
		{weight: 3, replicas: some, anywhere: true, ownNodes: true, arrange: drainPart.fillsTheNodes},
		{weight: 4, replicas: some, companions: 1, arrange: drainPart.needsAnAgent},
		{weight: 4, replicas: some, companions: 1, arrange: drainPart.hasATwin},
		{weight: 5, replicas: some, companions: 1, changes: 1, arrange: drainPart.waitsForAnother},
		{weight: 3, replicas: some, changes: 1, arrange: drainPart.losesItsNamespace},
		{weight: 3, kinds: replicaSet, replicas: some, anywhere: true, changes: 1, arrange: drainPart.heldForAWhile},
		{weight: 4, kinds: statefulSet, replicas: Exactly(1), changes: 2, arrange: drainPart.returnsElsewhere},
		{weight: 4, kinds: replicaSet, replicas: some, changes: 2, arrange: drainPart.bindsLate},
	}
}

// harshSituations are those that cannot be drained, or that a policy may refuse.
func harshSituations() []drainSituation {
	some, several, pod := Between(1, math.MaxInt32), Between(2, math.MaxInt32), []string{shape.Pod}
	return []drainSituation{
		{weight: 5, replicas: some, arrange: func(p drainPart) { p.guard(0) }},
		{weight: 4, replicas: some, arrange: drainPart.hasTwoBudgets},
		{weight: 4, replicas: several, arrange: drainPart.neverReady},
		{weight: 2, kinds: pod, arrange: func(drainPart) {}},
		{weight: 4, kinds: pod, arrange: drainPart.awaitsCompletion},
		{weight: 4, replicas: some, arrange: func(p drainPart) { p.w.Mount(shape.LocalVolume(p.how)) }},
		{weight: 2, replicas: some, arrange: func(p drainPart) { p.w.Namespace = metav1.NamespaceSystem }},
		{weight: 2, replicas: some, arrange: drainPart.optsOut},
		{weight: 5, kinds: []string{shape.ReplicaSet, shape.Deployment}, replicas: some, arrange: drainPart.toleratesEverything},
		{weight: 4, kinds: []string{shape.ReplicaSet}, replicas: some, anywhere: true, arrange: func(p drainPart) { p.held() }},
		{weight: 7, replicas: several, anywhere: true, ownNodes: true, arrange: drainPart.hasNowhereToGo},
		{weight: 4, replicas: some, fault: KubeletDown, arrange: drainPart.losesItsKubelet},
	}
}

// prefer draws pods to the drained node, which takes no rule if it is the only one.
func (p drainPart) prefer(w *shape.Workload) {
	if len(p.nodes) > 1 || w.Kind == shape.Pod {
		w.Prefer(p.Node)
	}
}

func (p drainPart) script(s Script) {
	s.Pods = p.w.Label()
	p.Scripts = append(p.Scripts, s)
}

func (p drainPart) change(changes ...Change) { p.Changes = append(p.Changes, changes...) }

func (p drainPart) guard(allowed int) *policyv1.PodDisruptionBudget {
	budget := p.w.Budget(allowed, p.form)
	p.add(budget)
	return budget
}

func (p drainPart) newNamespace(names string) *corev1.Namespace {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: p.freshName(names)}}
	p.add(namespace)
	return namespace
}

func (p drainPart) bystander() {
	if p.how.Below(5) == 2 { // its pods stay Pending on their nodes
		p.script(Script{Unpullable: true})
	}
	if p.loose = append(p.loose, p.w.Object()); p.w.Scales() && p.how.Chance(40) {
		p.loose = append(p.loose, p.guard(draw.Pick(p.how, 1, 1, 1, 1, 2)))
	}
}

func (p drainPart) oneAtATime() {
	if p.guard(1); p.how.Chance(60) {
		p.script(Script{ReadyAfter: pickSeconds(p.how, 2, 2, 2, 5, 10, 20)})
	}
}

func (p drainPart) stopsSlowly() {
	p.script(Script{StopsAfter: draw.Pick(p.how, 5*time.Second, 10*time.Second, 25*time.Second, Never)})
}

// hasOwnGrace mostly needs more than the default 30 s, and sometimes asks for more than tools allow.
func (p drainPart) hasOwnGrace() {
	grace := draw.Pick(p.how, 60, 900, 45, 10)
	p.w.SetGrace(grace)
	p.script(Script{StopsAfter: time.Duration(min(grace, 60)-5) * time.Second})
}

// rename starts the workload afresh under a name that says what it is.
func (p drainPart) rename(names string) {
	delete(p.taken, p.w.Name)
	*p.w = *shape.New(p.w.Kind, p.freshName(names), p.w.Replicas)
	p.prefer(p.w)
}

func (p drainPart) mirror() {
	p.rename("static")
	p.w.Template.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "1"}
	p.w.Template.OwnerReferences = shape.Owner("v1", "Node", p.Node)
}

func (p drainPart) finished() {
	p.rename("done")
	p.w.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	p.w.Phase = draw.Pick(p.how, corev1.PodSucceeded, corev1.PodFailed)
}

func (p drainPart) finishesSoon() {
	p.script(Script{ExitsAfter: pickSeconds(p.how, 2, 5, 20), StopsAfter: Never})
}

// zonal leaves the drained node alone in the zone of the volumes.
func (p drainPart) zonal() {
	p.w.AddClaim()
	for _, node := range p.nodes {
		shape.SetZone(node, "zone-b")
	}
	shape.SetZone(p.nodes[0], "zone-a")
}

func (p drainPart) onePerNode() {
	p.w.Replicas = min(max(len(p.nodes), p.bounds.Replicas.least), p.bounds.Replicas.most)
	p.w.KeepApart()
	p.guard(1)
}

// fillsTheNodes has each pod ask for a CPU, and gives the nodes no more of them than it takes.
func (p drainPart) fillsTheNodes() {
	if whole := max(1, p.w.Replicas/len(p.nodes)) * len(p.nodes); whole >= p.bounds.Replicas.least && whole <= p.bounds.Replicas.most {
		p.w.Replicas = whole
	}
	p.w.Request(corev1.ResourceCPU, "1")
	p.tightPods += p.w.Replicas
	for _, node := range p.nodes {
		shape.SetCapacity(node, (p.tightPods+len(p.nodes)-1)/len(p.nodes), 32, 110)
	}
}

// hasNowhereToGo has two pods on each node, if the bounds allow, of which the second waits for a replacement that cannot start.
func (p drainPart) hasNowhereToGo() {
	p.w.Replicas = min(max(p.w.Replicas, 2*len(p.nodes)), p.bounds.Replicas.most)
	p.fillsTheNodes()
	p.guard(1)
}

// companion returns a further workload, of the kind if the bounds allow it.
func (p drainPart) companion(kind, names string) *shape.Workload {
	if len(onlyKinds([]string{kind}, p.bounds.WorkloadKinds)) == 0 {
		kind = p.w.Kind
	}
	w := shape.New(kind, p.freshName(names), max(1, p.bounds.Replicas.least))
	p.prefer(w)
	return w
}

// needsAnAgent takes long over its preStop hook, beside a node agent that is sometimes critical.
func (p drainPart) needsAnAgent() {
	p.w.SetPreStop(draw.Pick(p.how, 5, 10, 20))
	agent := p.companion(shape.DaemonSet, "agent logs")
	if p.form.Chance(50) {
		agent.Template.Spec.PriorityClassName = "system-node-critical"
	}
	p.add(agent.Object())
}

// hasATwin has a namesake in another namespace, on other nodes, whose budget allows nothing.
func (p drainPart) hasATwin() {
	twin := shape.New(p.w.Kind, p.w.Name, p.w.Replicas)
	twin.Namespace = p.newNamespace("other").Name
	twin.Avoid(p.Node)
	p.add(twin.Object(), twin.Budget(0, p.form))
}

// waitsForAnother has a budget that is lifted once a slow pod has left. That one is listed later, so a drain that goes in order stalls.
func (p drainPart) waitsForAnother() {
	slow := p.companion(shape.Deployment, "worker")
	p.add(slow.Object())
	p.Scripts = append(p.Scripts, Script{Pods: slow.Label(), StopsAfter: pickSeconds(p.how, 2, 5, 20)})
	p.change(Change{When: When{Vacated: slow.Label()}, Object: p.guard(0).DeepCopy(), Delete: true})
}

func (p drainPart) losesItsNamespace() {
	namespace := p.newNamespace("shop")
	p.w.Namespace = namespace.Name
	p.script(Script{StopsAfter: pickSeconds(p.how, 5, 10, 20)})
	p.change(Change{Object: namespace.DeepCopy(), Delete: true})
}

// replica returns a pod of the ReplicaSet that is bound to a node.
func (p drainPart) replica(suffix, node string) *corev1.Pod {
	pod := p.w.Pod(p.w.Name + suffix)
	pod.OwnerReferences, pod.Spec.NodeName, pod.Spec.Affinity = shape.Owner("apps/v1", p.w.Kind, p.w.Name), node, nil
	return pod
}

// held gives one replica a finalizer, and returns it as it is without.
func (p drainPart) held() *corev1.Pod {
	pod := p.replica("-held", p.Node)
	pod.Finalizers = []string{"example.com/hold"}
	p.add(pod)
	return p.replica("-held", p.Node)
}

func (p drainPart) heldForAWhile() {
	p.change(Change{When: When{After: pickSeconds(p.how, 5, 15, 40)}, Object: p.held()})
}

// returnsElsewhere is refused, deleted by someone else, and unguarded by the time that it is back.
func (p drainPart) returnsElsewhere() {
	p.change(
		Change{When: When{After: 100 * time.Millisecond}, Object: &corev1.Pod{ObjectMeta: p.w.Meta(p.w.Name + "-0")}, Delete: true},
		Change{When: When{Vacated: p.w.Label()}, Object: p.guard(0).DeepCopy(), Delete: true},
	)
}

// bindsLate gains a replica on the node just before the first eviction. It is scaled too, or it would delete that pod as surplus.
func (p drainPart) bindsLate() {
	scaled := *p.w
	scaled.Replicas++
	p.change(
		Change{When: When{Before: &sim.Calls{Resource: "pods/eviction"}}, Object: scaled.Object()},
		Change{When: When{Before: &sim.Calls{Resource: "pods/eviction"}}, Object: p.replica("-late", ThisNode)},
	)
}

func (p drainPart) hasTwoBudgets() {
	second := p.guard(1).DeepCopy()
	second.Name = p.freshName(p.w.Name + "-too")
	p.add(second)
}

func (p drainPart) neverReady() {
	p.guard(1)
	p.script(Script{ReadyAfter: Never})
}

const safeToEvictAnnotation, drainLabel = "cluster-autoscaler.kubernetes.io/safe-to-evict", "cluster.x-k8s.io/drain"

func (p drainPart) awaitsCompletion() {
	p.w.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	p.w.Template.Labels[drainLabel] = "wait-completed"
	p.w.Template.Annotations = map[string]string{safeToEvictAnnotation: "on-completion"}
	p.script(Script{ExitsAfter: pickSeconds(p.how, 10, 20, 40)})
}

func (p drainPart) optsOut() {
	switch meta := &p.w.Template.ObjectMeta; p.how.Below(3) {
	case 0:
		metav1.SetMetaDataAnnotation(meta, safeToEvictAnnotation, "false")
	case 1:
		metav1.SetMetaDataAnnotation(meta, "karpenter.sh/do-not-disrupt", "true")
	default:
		metav1.SetMetaDataLabel(meta, drainLabel, "skip")
	}
}

func (p drainPart) toleratesEverything() {
	p.w.Template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
}

func (p drainPart) losesItsKubelet() {
	p.Faults = append(p.Faults, Fault{Kind: KubeletDown, Target: ThisNode, For: Never})
}
