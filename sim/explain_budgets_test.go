package sim_test

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

func keepApart(template *corev1.PodTemplateSpec) {
	template.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
		{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: template.Labels}},
	}}}
}

func TestExplainBudgets(t *testing.T) {
	solveAll(t, []riddle{
		{name: "two budgets", nodes: 1, question: "evict db-0", build: func(s scene) {
			s.add(sim.StatefulSet("db", 2), sim.Budget("db", sim.MaxUnavailable(1)), edited(sim.Budget("db", sim.MaxUnavailable(1)), func(b *policyv1.PodDisruptionBudget) { b.Name = "other" }))
		}, want: `
			EvictionRefused SeveralBudgets
			db-0 cannot be evicted → the budgets db and other select it, and eviction takes only one
			  waiting will not help: leave one budget over the pod`},
		{name: "all unready", nodes: 1, question: "evict db-0", build: func(s scene) {
			s.script("db", kubeletsim.NeverReady())
			s.add(edited(sim.StatefulSet("db", 2), func(db *appsv1.StatefulSet) { db.Spec.PodManagementPolicy = appsv1.ParallelPodManagement }))
			s.add(sim.Budget("db", sim.MaxUnavailable(1)))
		}, want: `
			EvictionRefused BudgetExhausted NotReady NeverReady
			db-0 cannot be evicted → db allows 0 → db-0 (and 1 like it) is not Ready → its container main never becomes ready
			  waiting will not help: have the container become ready; or set unhealthyPodEvictionPolicy: AlwaysAllow on db`},
		{name: "AlwaysAllow", nodes: 1, question: "evict db-0", build: func(s scene) {
			s.script("db", kubeletsim.NeverReady())
			s.add(edited(sim.StatefulSet("db", 2), func(db *appsv1.StatefulSet) { db.Spec.PodManagementPolicy = appsv1.ParallelPodManagement }))
			s.add(edited(sim.Budget("db", sim.MaxUnavailable(1)), func(b *policyv1.PodDisruptionBudget) {
				b.Spec.UnhealthyPodEvictionPolicy = ptr.To(policyv1.AlwaysAllow)
			}))
		}, want: `
			db-0 can be evicted`},
		{name: "a slow sibling", nodes: 1, question: "evict db-0", build: func(s scene) {
			s.ok(s.Script(sim.Named("db-1"), kubeletsim.ReadyAfter(5*time.Minute)))
			s.add(sim.StatefulSet("db", 2), sim.Budget("db", sim.MaxUnavailable(1)))
		}, want: `
			EvictionRefused BudgetExhausted NotReady Starting
			db-0 cannot be evicted → db allows 0 → db-1 is not Ready → its container main has yet to become ready
			  waiting will help: about 4m42s`},
		{name: "a terminating sibling", nodes: 1, question: "evict db-0", build: func(s scene) {
			s.script("db", kubeletsim.IgnoresSIGTERM())
			s.add(sim.StatefulSet("db", 2), sim.Budget("db", sim.MaxUnavailable(1)))
			s.script("db", kubeletsim.ReadyAfter(time.Minute))
			s.remove("db-1")
			s.after(1)
		}, want: `
			EvictionRefused BudgetExhausted Terminating Stopping
			db-0 cannot be evicted → db allows 0 → db-1 is terminating → its containers have yet to stop
			  waiting will help: about 1m31s`},
		{name: "missing pods", nodes: 1, question: "pdb/db", build: func(s scene) {
			s.add(podQuota("1"))
			s.add(sim.StatefulSet("db", 2), sim.Budget("db", sim.MaxUnavailable(1)))
		}, want: `
			BudgetExhausted PodsMissing Quota
			db allows 0 → 1 pod of StatefulSet db is missing → the quota q refuses more: requested: pods=1, used: pods=1, limited: pods=1
			  waiting will not help: raise the quota, or have the pods meet it`},
		{name: "too strict", nodes: 1, question: "evict db-0", build: func(s scene) {
			s.add(sim.StatefulSet("db", 2), sim.Budget("db", sim.MinAvailable(2)))
		}, want: `
			EvictionRefused BudgetExhausted BudgetTooStrict
			db-0 cannot be evicted → db allows 0 → it needs 2 healthy, of 2 in all, so it can never allow any
			  waiting will not help: loosen the budget, or add replicas`},
		{name: "not computable", nodes: 2, question: "pdb/db", build: func(s scene) {
			s.add(sim.DaemonSet("db"), sim.Budget("db", sim.MaxUnavailable(1)))
		}, want: `
			BudgetExhausted BudgetNotComputable
			db allows 0 → it cannot count the pods that it expects: daemonsets.apps does not implement the scale subresource
			  waiting will not help: give it a whole number as minAvailable`},
		{name: "over bare pods", nodes: 1, question: "evict db", build: func(s scene) {
			s.add(sim.Pod("db"), sim.Budget("db", sim.MaxUnavailable(1)))
		}, want: `
			EvictionRefused BudgetExhausted BudgetNotComputable
			db cannot be evicted → db allows 0 → it expects no pods, since no controller wants those that it selects
			  waiting will not help: give it a whole number as minAvailable`},
		{name: "no disruption controller", nodes: 1, opts: []sim.Option{sim.WithoutControllers(reactors.DisruptionController)}, question: "evict db-0", build: func(s scene) {
			s.add(sim.StatefulSet("db", 2), sim.Budget("db", sim.MaxUnavailable(1)))
		}, want: `
			EvictionRefused BudgetExhausted ControllerOff
			db-0 cannot be evicted → db allows 0 → disruption-controller is switched off
			  waiting will not help: make the cluster with it, or do its work yourself`},
	})
}

func TestExplainDrains(t *testing.T) {
	solveAll(t, []riddle{
		{name: "zonal volumes", question: "drain node-2", build: func(s scene) {
			s.zoneEach()
			s.add(edited(sim.StatefulSet("zk", 3, sim.ClaimTemplate("data", "1Gi")), func(z *appsv1.StatefulSet) { keepApart(&z.Spec.Template) }))
			s.add(edited(sim.Budget("zk", sim.MaxUnavailable(1)), func(b *policyv1.PodDisruptionBudget) { b.Name = "zk-pdb" }))
			s.empty("node-1")
		}, want: `
			DrainBlocked EvictionRefused BudgetExhausted Pending Cordoned
			node-2 cannot be drained → zk-2 cannot be evicted → zk-pdb allows 0 → zk-0 is Pending → its volume is in zone-a, where the only node is cordoned
			  waiting will not help: uncordon node-1, or add a node in zone-a`},
		{name: "as many replicas as nodes", nodes: 3, question: "drain node-2", build: func(s scene) {
			s.add(edited(sim.Deployment("web", 3), func(d *appsv1.Deployment) { keepApart(&d.Spec.Template) }), sim.Budget("web", sim.MaxUnavailable(1)))
			s.empty("node-1")
		}, want: `
			DrainBlocked EvictionRefused BudgetExhausted Pending PodAntiAffinity Cordoned
			node-2 cannot be drained → web-* cannot be evicted → web allows 0 → web-* is Pending → anti-affinity with web-* and web-* rules out node-2 and node-3 → the only node left, node-1, is cordoned
			  waiting will not help: uncordon node-1, or add a node that suits it`},
		{name: "in turn", nodes: 1, drains: true, question: "drain node-1", build: func(s scene) {
			s.script("db", kubeletsim.ReadyAfter(8*time.Second))
			s.add(sim.StatefulSet("db", 2), sim.Budget("db", sim.MaxUnavailable(1)))
			s.ok(s.AddNode("node-2"))
			s.after(10)
		}, want: `
			DrainBlocked EvictionRefused BudgetInTurn Starting
			node-1 cannot be drained at once → db-1 cannot be evicted with the rest → db allows 1, which db-0 will use → its replacement must first be Ready
			  waiting will help: about 10s`},
		{name: "in turn with nowhere to go", nodes: 1, question: "drain node-1", build: func(s scene) {
			s.add(sim.StatefulSet("db", 2), sim.Budget("db", sim.MaxUnavailable(1)))
		}, want: `
			DrainBlocked EvictionRefused BudgetInTurn ReplacementStuck Cordoned
			node-1 cannot be drained → db-1 cannot be evicted with the rest → db allows 1, which db-0 will use → its replacement would be Pending → the only node, node-1, is being drained
			  waiting will not help: add a node that suits it`},
		{name: "a finalizer ahead", nodes: 1, question: "drain node-1", build: func(s scene) {
			s.add(edited(sim.Pod("p"), func(p *corev1.Pod) { p.Finalizers = []string{"example.com/keep"} }), sim.DaemonSet("agent"), sim.Pod("fine"))
		}, want: `
			DrainBlocked WouldLinger Finalizer
			node-1 cannot be drained → p would stay terminating → the finalizer example.com/keep holds it
			  waiting will not help: have the finalizer's controller finish, or remove the finalizer`},
		{name: "a dead kubelet", nodes: 1, question: "drain node-1", build: func(s scene) {
			s.add(sim.Deployment("web", 3))
			s.ok(s.AddNode("node-2"))
			s.ok(s.StopKubelet("node-1"))
			s.empty("node-1")
		}, want: `
			DrainBlocked Terminating KubeletDown
			node-1 cannot be drained → web-* (and 2 like it) is terminating → the kubelet of node-1 is down
			  waiting will not help: start the kubelet, or remove the node`},
	})
}

func TestExplainDeletions(t *testing.T) {
	solveAll(t, []riddle{
		{name: "grace", nodes: 1, question: "pod/p", build: func(s scene) {
			s.script("p", kubeletsim.IgnoresSIGTERM())
			s.add(sim.Pod("p"))
			s.remove("p")
		}, want: `
			Terminating Stopping
			p is terminating → its containers have yet to stop
			  waiting will help: about 31s`},
		{name: "a finalizer", nodes: 1, question: "pod/p", build: func(s scene) {
			s.add(edited(sim.Pod("p"), func(p *corev1.Pod) { p.Finalizers = []string{"example.com/keep"} }))
			s.remove("p")
			s.after(60)
		}, want: `
			Terminating Finalizer
			p is terminating → the finalizer example.com/keep holds it
			  waiting will not help: have the finalizer's controller finish, or remove the finalizer`},
		{name: "a reboot", nodes: 1, question: "pod/p", build: func(s scene) {
			s.add(sim.Pod("p"))
			s.ok(s.Reboot("node-1", 3*time.Minute))
			s.remove("p")
		}, want: `
			Terminating KubeletDown
			p is terminating → the kubelet of node-1 is down
			  waiting will help: about 3m1s`},
		{name: "a node that is gone", nodes: 2, question: "pod/p", build: func(s scene) {
			s.add(sim.Pod("p", sim.OnNode("node-1")))
			s.ok(s.RemoveNode("node-1"))
			s.remove("p")
		}, want: `
			Terminating NodeMissing
			p is terminating → its node, node-1, does not exist
			  waiting will help: about 1m0s`},
		{name: "a claim in use", nodes: 1, question: "pvc/data", build: func(s scene) {
			s.add(newClaim("data"), sim.Pod("p", sim.Mounts("data", "/data")))
			s.ok(s.Client().CoreV1().PersistentVolumeClaims("default").Delete(t.Context(), "data", metav1.DeleteOptions{}))
		}, want: `
			Terminating Finalizer InUse
			claim data is terminating → the finalizer kubernetes.io/pvc-protection holds it → p uses it
			  waiting will not help: delete what uses it`},
		{name: "a namespace", nodes: 1, question: "ns/shop", build: func(s scene) {
			s.add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}})
			s.add(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "kept", Finalizers: []string{"example.com/keep"}}})
			s.ok(s.Client().CoreV1().Namespaces().Delete(t.Context(), "shop", metav1.DeleteOptions{}))
			s.after(60)
		}, want: `
			Terminating Terminating Finalizer
			Namespace shop is terminating → ConfigMap shop/kept is terminating → the finalizer example.com/keep holds it
			  waiting will not help: have the finalizer's controller finish, or remove the finalizer`},
		{name: "a namespace with slow pods", nodes: 1, question: "ns/shop", build: func(s scene) {
			s.add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}})
			s.script("web", kubeletsim.IgnoresSIGTERM())
			s.add(sim.Deployment("web", 2, sim.InNamespace("shop")))
			s.ok(s.Client().CoreV1().Namespaces().Delete(t.Context(), "shop", metav1.DeleteOptions{}))
		}, want: `
			Terminating WouldLinger Stopping
			Namespace shop is terminating → shop/web-* (and 1 like it) would stay terminating → its containers have yet to stop
			  waiting will help: about 36s`},
		{name: "a cycle", question: "cm/a", build: func(s scene) {
			for _, pair := range [][2]string{{"a", "b"}, {"b", "a"}} {
				s.ok(s.Client().Tracker().Add(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
					Namespace: "default", Name: pair[0], UID: types.UID(pair[0]), DeletionTimestamp: ptr.To(metav1.NewTime(s.Clock().Now())), Finalizers: []string{metav1.FinalizerDeleteDependents},
					OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: pair[1], UID: types.UID(pair[1]), BlockOwnerDeletion: ptr.To(true)}},
				}}))
			}
		}, want: `
			Terminating Finalizer Terminating Finalizer Cycle
			ConfigMap a is terminating → the finalizer foregroundDeletion holds it → ConfigMap b is terminating → the finalizer foregroundDeletion holds it → ConfigMap a is where this began, so they wait for each other
			  waiting will not help: change or delete one of them`},
	})
}
