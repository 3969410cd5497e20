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
			`},
		{name: "all unready", nodes: 1, question: "evict db-0", build: func(s scene) {
			s.script("db", kubeletsim.NeverReady())
			s.add(edited(sim.StatefulSet("db", 2), func(db *appsv1.StatefulSet) { db.Spec.PodManagementPolicy = appsv1.ParallelPodManagement }))
			s.add(sim.Budget("db", sim.MaxUnavailable(1)))
		}, want: `
			`},
		{name: "AlwaysAllow", nodes: 1, question: "evict db-0", build: func(s scene) {
			s.script("db", kubeletsim.NeverReady())
			s.add(edited(sim.StatefulSet("db", 2), func(db *appsv1.StatefulSet) { db.Spec.PodManagementPolicy = appsv1.ParallelPodManagement }))
			s.add(edited(sim.Budget("db", sim.MaxUnavailable(1)), func(b *policyv1.PodDisruptionBudget) {
				b.Spec.UnhealthyPodEvictionPolicy = ptr.To(policyv1.AlwaysAllow)
			}))
		}, want: `
			`},
		{name: "a slow sibling", nodes: 1, question: "evict db-0", build: func(s scene) {
			s.ok(s.Script(sim.Named("db-1"), kubeletsim.ReadyAfter(5*time.Minute)))
			s.add(sim.StatefulSet("db", 2), sim.Budget("db", sim.MaxUnavailable(1)))
		}, want: `
			`},
		{name: "a terminating sibling", nodes: 1, question: "evict db-0", build: func(s scene) {
			s.script("db", kubeletsim.IgnoresSIGTERM())
			s.add(sim.StatefulSet("db", 2), sim.Budget("db", sim.MaxUnavailable(1)))
			s.script("db", kubeletsim.ReadyAfter(time.Minute))
			s.remove("db-1")
			s.after(1)
		}, want: `
			`},
		{name: "missing pods", nodes: 1, question: "pdb/db", build: func(s scene) {
			s.add(podQuota("1"))
			s.add(sim.StatefulSet("db", 2), sim.Budget("db", sim.MaxUnavailable(1)))
		}, want: `
			`},
		{name: "too strict", nodes: 1, question: "evict db-0", build: func(s scene) {
			s.add(sim.StatefulSet("db", 2), sim.Budget("db", sim.MinAvailable(2)))
		}, want: `
			`},
		{name: "not computable", nodes: 2, question: "pdb/db", build: func(s scene) {
			s.add(sim.DaemonSet("db"), sim.Budget("db", sim.MaxUnavailable(1)))
		}, want: `
			`},
		{name: "over bare pods", nodes: 1, question: "evict db", build: func(s scene) {
			s.add(sim.Pod("db"), sim.Budget("db", sim.MaxUnavailable(1)))
		}, want: `
			`},
		{name: "no disruption controller", nodes: 1, opts: []sim.Option{sim.WithoutControllers(reactors.DisruptionController)}, question: "evict db-0", build: func(s scene) {
			s.add(sim.StatefulSet("db", 2), sim.Budget("db", sim.MaxUnavailable(1)))
		}, want: `
			`},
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
			`},
		{name: "as many replicas as nodes", nodes: 3, question: "drain node-2", build: func(s scene) {
			s.add(edited(sim.Deployment("web", 3), func(d *appsv1.Deployment) { keepApart(&d.Spec.Template) }), sim.Budget("web", sim.MaxUnavailable(1)))
			s.empty("node-1")
		}, want: `
			`},
		{name: "in turn", nodes: 1, drains: true, question: "drain node-1", build: func(s scene) {
			s.script("db", kubeletsim.ReadyAfter(8*time.Second))
			s.add(sim.StatefulSet("db", 2), sim.Budget("db", sim.MaxUnavailable(1)))
			s.ok(s.AddNode("node-2"))
		}, want: `
			`},
		{name: "in turn with nowhere to go", nodes: 1, question: "drain node-1", build: func(s scene) {
			s.add(sim.StatefulSet("db", 2), sim.Budget("db", sim.MaxUnavailable(1)))
		}, want: `
			`},
		{name: "a finalizer ahead", nodes: 1, question: "drain node-1", build: func(s scene) {
			s.add(edited(sim.Pod("p"), func(p *corev1.Pod) { p.Finalizers = []string{"example.com/keep"} }), sim.DaemonSet("agent"), sim.Pod("fine"))
		}, want: `
			`},
		{name: "a dead kubelet", nodes: 1, question: "drain node-1", build: func(s scene) {
			s.add(sim.Deployment("web", 3))
			s.ok(s.AddNode("node-2"))
			s.ok(s.StopKubelet("node-1"))
			s.empty("node-1")
		}, want: `
			`},
	})
}

func TestExplainDeletions(t *testing.T) {
	solveAll(t, []riddle{
		{name: "grace", nodes: 1, question: "pod/p", build: func(s scene) {
			s.script("p", kubeletsim.IgnoresSIGTERM())
			s.add(sim.Pod("p"))
			s.remove("p")
		}, want: `
			`},
		{name: "a finalizer", nodes: 1, question: "pod/p", build: func(s scene) {
			s.add(edited(sim.Pod("p"), func(p *corev1.Pod) { p.Finalizers = []string{"example.com/keep"} }))
			s.remove("p")
			s.after(60)
		}, want: `
			`},
		{name: "a reboot", nodes: 1, question: "pod/p", build: func(s scene) {
			s.add(sim.Pod("p"))
			s.ok(s.Reboot("node-1", 3*time.Minute))
			s.remove("p")
		}, want: `
			`},
		{name: "a node that is gone", nodes: 2, question: "pod/p", build: func(s scene) {
			s.add(sim.Pod("p", sim.OnNode("node-1")))
			s.ok(s.RemoveNode("node-1"))
			s.remove("p")
		}, want: `
			`},
		{name: "a claim in use", nodes: 1, question: "pvc/data", build: func(s scene) {
			s.add(newClaim("data"), sim.Pod("p", sim.Mounts("data", "/data")))
			s.ok(s.Client().CoreV1().PersistentVolumeClaims("default").Delete(t.Context(), "data", metav1.DeleteOptions{}))
		}, want: `
			`},
		{name: "a namespace", nodes: 1, question: "ns/shop", build: func(s scene) {
			s.add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}})
			s.add(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "kept", Finalizers: []string{"example.com/keep"}}})
			s.ok(s.Client().CoreV1().Namespaces().Delete(t.Context(), "shop", metav1.DeleteOptions{}))
			s.after(60)
		}, want: `
			`},
		{name: "a namespace with slow pods", nodes: 1, question: "ns/shop", build: func(s scene) {
			s.add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}})
			s.script("web", kubeletsim.IgnoresSIGTERM())
			s.add(sim.Deployment("web", 2, sim.InNamespace("shop")))
			s.ok(s.Client().CoreV1().Namespaces().Delete(t.Context(), "shop", metav1.DeleteOptions{}))
		}, want: `
			`},
		{name: "a cycle", question: "cm/a", build: func(s scene) {
			for _, pair := range [][2]string{{"a", "b"}, {"b", "a"}} {
				s.ok(s.Client().Tracker().Add(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
					Namespace: "default", Name: pair[0], UID: types.UID(pair[0]), DeletionTimestamp: ptr.To(metav1.NewTime(s.Clock().Now())), Finalizers: []string{metav1.FinalizerDeleteDependents},
					OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: pair[1], UID: types.UID(pair[1]), BlockOwnerDeletion: ptr.To(true)}},
				}}))
			}
		}, want: `
			`},
	})
}
