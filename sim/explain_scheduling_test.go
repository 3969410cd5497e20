package sim_test

import (
	"errors"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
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
			Pending NoNodes
			p is Pending → the cluster has no nodes
			  waiting will not help: add a node`},
		{name: "no room", nodes: 2, question: "pod/p", build: func(s scene) {
			s.add(sim.StatefulSet("db", 2, sim.Requests("cpu", "1500m")))
			s.add(sim.Pod("p", sim.Requests("cpu", "1")))
		}, want: `
			Pending NoRoom
			p is Pending → it needs 1 cpu, and room is short on every node: node-1 has 500m free beside db-1
			  waiting will not help: add a node, remove other pods, or lower its requests`},
		{name: "room only behind a cordon", nodes: 2, question: "pod/p", build: func(s scene) {
			s.cordon("node-1")
			s.add(sim.Pod("big", sim.Requests("cpu", "2")))
			s.add(sim.Pod("p", sim.Requests("cpu", "1")))
		}, want: `
			Pending NoRoom Cordoned
			p is Pending → it needs 1 cpu, and node-2 has 0 free beside big → the only node left, node-1, is cordoned
			  waiting will not help: uncordon node-1, or add a node that suits it`},
		{name: "a cordon that does not matter", nodes: 2, question: "pod/p", build: func(s scene) {
			s.cordon("node-1")
			s.add(sim.Pod("p", sim.Requests("cpu", "3")))
		}, want: `
			Pending NodesTooSmall
			p is Pending → it needs 3 cpu, and is too large for every node (node-1 has 2 in all)
			  waiting will not help: add a larger node, or lower its requests`},
		{name: "all cordoned", nodes: 2, question: "pod/p", build: func(s scene) {
			s.cordon("node-1")
			s.cordon("node-2")
			s.add(sim.Pod("p"))
		}, want: `
			Pending Cordoned
			p is Pending → every node is cordoned
			  waiting will not help: uncordon node-1, or add a node that suits it`},
		{name: "cordoned or rebooting", nodes: 2, question: "pod/p", build: func(s scene) {
			s.cordon("node-1")
			s.ok(s.Reboot("node-2", 5*time.Minute))
			s.after(70)
			s.add(sim.Pod("p"))
		}, want: `
			Pending KubeletDown
			p is Pending → node-2 has a kubelet that is down
			  waiting will help: about 3m32s`},
		{name: "a selector and a taint", nodes: 2, question: "pod/p", build: func(s scene) {
			s.ok(s.AddNode("gpu", sim.NodeLabel("gpu", "yes"), sim.Taint("gpu", "only", corev1.TaintEffectNoSchedule)))
			s.add(podWith(func(p *corev1.PodSpec) { p.NodeSelector = map[string]string{"gpu": "yes"} }))
		}, want: `
			Pending NodeSelector Taint
			p is Pending → its node selector gpu=yes rules out node-1 and node-2 → it does not tolerate gpu=only:NoSchedule on gpu
			  waiting will not help: tolerate or remove the taint, or add a node without it`},
		{name: "a selector", nodes: 2, question: "pod/p", build: func(s scene) {
			s.add(podWith(func(p *corev1.PodSpec) { p.NodeSelector = map[string]string{"disk": "ssd"} }))
		}, want: `
			Pending NodeSelector
			p is Pending → its node selector disk=ssd rules out every node
			  waiting will not help: add or label a node to match, or change what the pod asks for`},
		{name: "affinity", nodes: 2, question: "pod/p", build: func(s scene) {
			s.add(podWith(func(p *corev1.PodSpec) {
				p.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
					{TopologyKey: corev1.LabelHostname, LabelSelector: sim.Deployment("cache", 1).Spec.Selector},
				}}}
			}))
		}, want: `
			Pending PodAffinity
			p is Pending → its pod affinity rules out every node, for want of the pods that it must be near
			  waiting will not help: run the pods that it must be near, or loosen its affinity`},
		{name: "more replicas than nodes", nodes: 2, question: "deployment/web", build: func(s scene) {
			s.add(edited(sim.Deployment("web", 3), func(d *appsv1.Deployment) { keepApart(&d.Spec.Template) }), sim.Budget("web", sim.MaxUnavailable(1)))
		}, want: `
			Unavailable Pending PodAntiAffinity
			Deployment web has 2 of 3 available → web-* is Pending → anti-affinity with web-* and web-* rules out every node
			  waiting will not help: add a node away from those pods, or make the anti-affinity preferred`},
		{name: "spread", question: "deployment/web", build: func(s scene) {
			s.zoneEach()
			s.cordon("node-3")
			s.add(edited(sim.Deployment("web", 4), func(d *appsv1.Deployment) {
				d.Spec.Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{
					{MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: d.Spec.Selector},
				}
			}))
		}, want: `
			Unavailable Pending TopologySpread Cordoned
			Deployment web has 2 of 4 available → web-* (and 1 like it) is Pending → its spread over topology.kubernetes.io/zone rules out node-1 and node-2 → the only node left, node-3, is cordoned
			  waiting will not help: uncordon node-3, or add a node that suits it`},
		{name: "a host port", nodes: 1, question: "pod/db-1", build: func(s scene) {
			s.add(edited(sim.StatefulSet("db", 2), func(db *appsv1.StatefulSet) {
				db.Spec.Template.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}
			}))
		}, want: `
			Pending HostPort
			db-1 is Pending → its host port 80 is taken on node-1, by db-0
			  waiting will not help: add a node, or free the port`},
		{name: "just uncordoned", nodes: 1, question: "pod/p", build: func(s scene) {
			s.cordon("node-1")
			s.add(sim.Pod("p"))
			s.did(s.Client().CoreV1().Nodes().Patch(t.Context(), "node-1", types.MergePatchType, []byte(`{"spec":{"unschedulable":false}}`), metav1.PatchOptions{}))
		}, want: `
			Pending Cordoned
			p is Pending → the only node, node-1, was cordoned until a moment ago
			  waiting will help: about 2s`},
		{name: "a gate", nodes: 1, question: "pod/p", build: func(s scene) {
			s.add(podWith(func(p *corev1.PodSpec) { p.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/wait"}} }))
		}, want: `
			Pending SchedulingGate
			p is Pending → it is held by the scheduling gate example.com/wait
			  waiting will not help: remove the gate`},
		{name: "another scheduler", nodes: 1, question: "pod/p", build: func(s scene) {
			s.add(podWith(func(p *corev1.PodSpec) { p.SchedulerName = "volcano" }))
		}, want: `
			Pending OtherScheduler
			p is Pending → it is left to the scheduler volcano
			  waiting will not help: run that scheduler, or leave schedulerName out`},
		{name: "a paused scheduler", nodes: 1, question: "pod/p", build: func(s scene) {
			s.ok(s.Pause(corev1.DefaultSchedulerName))
			s.add(sim.Pod("p"))
		}, want: `
			Pending ControllerPaused
			p is Pending → default-scheduler is paused
			  waiting will not help: resume it`},
		{name: "a filter", nodes: 1, question: "pod/p", build: func(s scene) {
			s.ok(s.ExtendScheduler(scheduler.Filter("picky", func(*corev1.Pod, scheduler.Node) error { return errors.New("not today") })))
			s.add(sim.Pod("p"))
		}, want: `
			Pending SchedulerRefusal
			p is Pending → the scheduler says: 0/1 nodes are available: 1 not today. no new claims to deallocate, preemption: 0/1 nodes are available: 1 No preemption victims found for incoming pod.
			  waiting will not help: change the filter or hook that refuses it`},
		{name: "preemption", nodes: 1, question: "pod/p", build: func(s scene) {
			s.script("low", kubeletsim.IgnoresSIGTERM())
			s.add(sim.Pod("low", sim.Requests("cpu", "2")), &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "high"}, Value: 9})
			s.add(podWith(func(p *corev1.PodSpec) { p.PriorityClassName = "high" }, sim.Requests("cpu", "1")))
		}, want: `
			Pending Preempting Terminating Stopping
			p is Pending → it has preempted pods on node-1, and waits for them to go → low is terminating → its containers have yet to stop
			  waiting will help: about 12s`},
		{name: "room after a Job", nodes: 1, question: "pod/p", build: func(s scene) {
			s.script("report", kubeletsim.ExitsAfter(10*time.Minute, 0))
			s.add(sim.Job("report", sim.Requests("cpu", "2")))
			s.add(sim.Pod("p", sim.Requests("cpu", "1")))
		}, want: `
			Pending AwaitsPlace Running
			p is Pending → it needs a place that another pod has yet to leave → report-* has yet to finish
			  waiting will help: about 9m23s`},
		{name: "room for only some", nodes: 1, question: "deployment/web", build: func(s scene) {
			s.script("report", kubeletsim.ExitsAfter(10*time.Minute, 0))
			s.add(sim.Job("report", sim.Requests("cpu", "2")))
			s.add(sim.Deployment("web", 3, sim.Requests("cpu", "1")))
		}, want: `
			Unavailable Pending NoRoom | Unavailable Pending AwaitsPlace Running
			Deployment web has 0 of 3 available → web-* is Pending → it needs 1 cpu, and node-1 has 0 free beside report-*
			  waiting will not help: add a node, remove other pods, or lower its requests
			Deployment web has 0 of 3 available → web-* (and 1 like it) is Pending → it needs a place that another pod has yet to leave → report-* has yet to finish
			  waiting will help: about 9m23s
			in all, waiting will not help`},
	})
}

func TestExplainVolumes(t *testing.T) {
	solveAll(t, []riddle{
		{name: "a missing claim", nodes: 1, question: "pod/p", build: func(s scene) {
			s.add(sim.Pod("p", sim.Mounts("data", "/data")))
		}, want: `
			Pending ClaimMissing
			p is Pending → its claim data does not exist
			  waiting will not help: create the claim`},
		{name: "a missing class", nodes: 1, question: "pod/p", build: func(s scene) {
			s.add(edited(newClaim("data"), func(c *corev1.PersistentVolumeClaim) { c.Spec.StorageClassName = ptr.To("fast") }), sim.Pod("p", sim.Mounts("data", "/data")))
		}, want: `
			Pending ClaimUnbound ClassMissing
			p is Pending → claim data is not Bound → its StorageClass fast does not exist
			  waiting will not help: create the class, or a volume that matches the claim`},
		{name: "no class", nodes: 1, question: "pvc/data", build: func(s scene) {
			s.add(edited(newClaim("data"), func(c *corev1.PersistentVolumeClaim) { c.Spec.StorageClassName = ptr.To("") }))
		}, want: `
			ClaimUnbound NoVolume
			claim data is not Bound → no volume matches it, and no class makes one
			  waiting will not help: add a volume that matches the claim`},
		{name: "no consumer", nodes: 1, question: "pvc/data", build: func(s scene) {
			s.add(newClaim("data"))
		}, want: `
			ClaimUnbound AwaitsConsumer
			claim data is not Bound → it waits for a pod to use it
			  waiting will not help: create a pod that mounts it`},
		{name: "no provisioner", nodes: 1, opts: []sim.Option{sim.WithoutControllers(reactors.VolumeProvisionerController)}, question: "pod/p", build: func(s scene) {
			s.add(newClaim("data"), sim.Pod("p", sim.Mounts("data", "/data")))
		}, want: `
			Pending ClaimUnbound ControllerOff
			p is Pending → claim data is not Bound → volume-provisioner is switched off
			  waiting will not help: make the cluster with it, or do its work yourself`},
		{name: "the spare node is in another zone", question: "statefulset/db", build: func(s scene) {
			s.ok(s.AddNode("old", sim.NodeLabel(corev1.LabelTopologyZone, "zone-a")))
			s.add(sim.StatefulSet("db", 1, sim.ClaimTemplate("data", "1Gi")))
			s.ok(s.AddNode("spare", sim.NodeLabel(corev1.LabelTopologyZone, "zone-b")))
			s.empty("old")
			s.ok(s.RemoveNode("old"))
			s.after(10)
		}, want: `
			Unavailable Pending VolumeZone
			StatefulSet db has 0 of 1 ready → db-0 is Pending → its volume is in zone-a, where there is no node that suits it
			  waiting will not help: add a node in zone-a`},
		{name: "multi-attach after a node has gone", opts: []sim.Option{oneZone()}, question: "pod/db-0", build: func(s scene) {
			s.add(sim.StatefulSet("db", 1, sim.ClaimTemplate("data", "1Gi")))
			s.ok(s.RemoveNode(s.Pods()[0].Spec.NodeName))
			s.after(90)
		}, want: `
			Pending MultiAttach AwaitsUnmount
			db-0 is Pending → the volume of its claim data-db-0 is still attached to node-2 → node-2 is gone, and has six minutes to say that it has unmounted the volume
			  waiting will help: about 5m31s`},
		{name: "multi-attach beside a user", opts: []sim.Option{oneZone()}, question: "pod/p", build: func(s scene) {
			s.cordon("node-2")
			s.add(newClaim("data"), sim.Pod("first", sim.Mounts("data", "/data")))
			s.add(sim.Pod("p", sim.OnNode("node-2"), sim.Mounts("data", "/data")))
		}, want: `
			Pending MultiAttach InUse
			p is Pending → the volume of its claim data is still attached to node-1 → first uses it there
			  waiting will not help: delete what uses it`},
	})
}
