package sim_test

import (
	"errors"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/scheduler"
	"github.com/fakecluster/fakecluster/sim"
)

func TestExplainPodsThatFitNowhere(t *testing.T) {
	solveAll(t, []riddle{
		{name: "no nodes", question: "pod/p", build: func(s scene) {
			s.add(sim.Pod("p"))
		}, want: `
			`},
		{name: "no room", nodes: 2, question: "pod/p", build: func(s scene) {
			s.add(sim.StatefulSet("db", 2, sim.Requests("cpu", "1500m")))
			s.add(sim.Pod("p", sim.Requests("cpu", "1")))
		}, want: `
			`},
		{name: "room only behind a cordon", nodes: 2, question: "pod/p", build: func(s scene) {
			s.cordon("node-1")
			s.add(sim.Pod("big", sim.Requests("cpu", "2")))
			s.add(sim.Pod("p", sim.Requests("cpu", "1")))
		}, want: `
			`},
		{name: "a cordon that does not matter", nodes: 2, question: "pod/p", build: func(s scene) {
			s.cordon("node-1")
			s.add(sim.Pod("p", sim.Requests("cpu", "3")))
		}, want: `
			`},
		{name: "all cordoned", nodes: 2, question: "pod/p", build: func(s scene) {
			s.cordon("node-1")
			s.cordon("node-2")
			s.add(sim.Pod("p"))
		}, want: `
			`},
		{name: "cordoned or rebooting", nodes: 2, question: "pod/p", build: func(s scene) {
			s.cordon("node-1")
			s.ok(s.Reboot("node-2", 5*time.Minute))
			s.after(70)
			s.add(sim.Pod("p"))
		}, want: `
			`},
		{name: "a selector and a taint", nodes: 2, question: "pod/p", build: func(s scene) {
			s.ok(s.AddNode("gpu", sim.NodeLabel("gpu", "yes"), sim.Taint("gpu", "only", corev1.TaintEffectNoSchedule)))
			s.add(podWith(func(p *corev1.PodSpec) { p.NodeSelector = map[string]string{"gpu": "yes"} }))
		}, want: `
			`},
		{name: "a selector", nodes: 2, question: "pod/p", build: func(s scene) {
			s.add(podWith(func(p *corev1.PodSpec) { p.NodeSelector = map[string]string{"disk": "ssd"} }))
		}, want: `
			`},
		{name: "affinity", nodes: 2, question: "pod/p", build: func(s scene) {
			s.add(podWith(func(p *corev1.PodSpec) {
				p.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
					{TopologyKey: corev1.LabelHostname, LabelSelector: sim.Deployment("cache", 1).Spec.Selector},
				}}}
			}))
		}, want: `
			`},
		{name: "more replicas than nodes", nodes: 2, question: "deployment/web", build: func(s scene) {
			s.add(edited(sim.Deployment("web", 3), func(d *appsv1.Deployment) { keepApart(&d.Spec.Template) }), sim.Budget("web", sim.MaxUnavailable(1)))
		}, want: `
			`},
		{name: "spread", question: "deployment/web", build: func(s scene) {
			s.zoneEach()
			s.cordon("node-3")
			s.add(edited(sim.Deployment("web", 4), func(d *appsv1.Deployment) {
				d.Spec.Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{
					{MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: d.Spec.Selector},
				}
			}))
		}, want: `
			`},
		{name: "a host port", nodes: 1, question: "pod/db-1", build: func(s scene) {
			s.add(edited(sim.StatefulSet("db", 2), func(db *appsv1.StatefulSet) {
				db.Spec.Template.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}
			}))
		}, want: `
			`},
		{name: "a gate", nodes: 1, question: "pod/p", build: func(s scene) {
			s.add(podWith(func(p *corev1.PodSpec) { p.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/wait"}} }))
		}, want: `
			`},
		{name: "another scheduler", nodes: 1, question: "pod/p", build: func(s scene) {
			s.add(podWith(func(p *corev1.PodSpec) { p.SchedulerName = "volcano" }))
		}, want: `
			`},
		{name: "a paused scheduler", nodes: 1, question: "pod/p", build: func(s scene) {
			s.ok(s.Pause(corev1.DefaultSchedulerName))
			s.add(sim.Pod("p"))
		}, want: `
			`},
		{name: "a filter", nodes: 1, question: "pod/p", build: func(s scene) {
			s.ok(s.ExtendScheduler(scheduler.Filter("picky", func(*corev1.Pod, scheduler.Node) error { return errors.New("not today") })))
			s.add(sim.Pod("p"))
		}, want: `
			`},
		{name: "preemption", nodes: 1, question: "pod/p", build: func(s scene) {
			s.script("low", kubeletsim.IgnoresSIGTERM())
			s.add(sim.Pod("low", sim.Requests("cpu", "2")), &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "high"}, Value: 9})
			s.add(podWith(func(p *corev1.PodSpec) { p.PriorityClassName = "high" }, sim.Requests("cpu", "1")))
		}, want: `
			`},
		{name: "room after a Job", nodes: 1, question: "pod/p", build: func(s scene) {
			s.script("report", kubeletsim.ExitsAfter(10*time.Minute, 0))
			s.add(sim.Job("report", sim.Requests("cpu", "2")))
			s.add(sim.Pod("p", sim.Requests("cpu", "1")))
		}, want: `
			`},
		{name: "room for only some", nodes: 1, question: "deployment/web", build: func(s scene) {
			s.script("report", kubeletsim.ExitsAfter(10*time.Minute, 0))
			s.add(sim.Job("report", sim.Requests("cpu", "2")))
			s.add(sim.Deployment("web", 3, sim.Requests("cpu", "1")))
		}, want: `
			`},
	})
}

func TestExplainVolumes(t *testing.T) {
	solveAll(t, []riddle{
		{name: "a missing claim", nodes: 1, question: "pod/p", build: func(s scene) {
			s.add(sim.Pod("p", sim.Mounts("data", "/data")))
		}, want: `
			`},
		{name: "a missing class", nodes: 1, question: "pod/p", build: func(s scene) {
			s.add(edited(newClaim("data"), func(c *corev1.PersistentVolumeClaim) { c.Spec.StorageClassName = ptr.To("fast") }), sim.Pod("p", sim.Mounts("data", "/data")))
		}, want: `
			`},
		{name: "no class", nodes: 1, question: "pvc/data", build: func(s scene) {
			s.add(edited(newClaim("data"), func(c *corev1.PersistentVolumeClaim) { c.Spec.StorageClassName = ptr.To("") }))
		}, want: `
			`},
		{name: "no consumer", nodes: 1, question: "pvc/data", build: func(s scene) {
			s.add(newClaim("data"))
		}, want: `
			`},
		{name: "no provisioner", nodes: 1, opts: []sim.Option{sim.WithoutControllers(reactors.VolumeProvisionerController)}, question: "pod/p", build: func(s scene) {
			s.add(newClaim("data"), sim.Pod("p", sim.Mounts("data", "/data")))
		}, want: `
			`},
		{name: "the spare node is in another zone", question: "statefulset/db", build: func(s scene) {
			s.ok(s.AddNode("old", sim.NodeLabel(corev1.LabelTopologyZone, "zone-a")))
			s.add(sim.StatefulSet("db", 1, sim.ClaimTemplate("data", "1Gi")))
			s.ok(s.AddNode("spare", sim.NodeLabel(corev1.LabelTopologyZone, "zone-b")))
			s.empty("old")
			s.ok(s.RemoveNode("old"))
			s.after(10)
		}, want: `
			`},
		{name: "multi-attach after a node has gone", opts: []sim.Option{oneZone()}, question: "pod/db-0", build: func(s scene) {
			s.add(sim.StatefulSet("db", 1, sim.ClaimTemplate("data", "1Gi")))
			s.ok(s.RemoveNode(s.Pods()[0].Spec.NodeName))
			s.after(90)
		}, want: `
			`},
		{name: "multi-attach beside a user", opts: []sim.Option{oneZone()}, question: "pod/p", build: func(s scene) {
			s.cordon("node-2")
			s.add(newClaim("data"), sim.Pod("first", sim.Mounts("data", "/data")))
			s.add(sim.Pod("p", sim.OnNode("node-2"), sim.Mounts("data", "/data")))
		}, want: `
			`},
	})
}
