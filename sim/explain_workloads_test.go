package sim_test

import (
	"errors"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

func anyProbe() *corev1.Probe {
	return &corev1.Probe{ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"check"}}}}
}

func TestExplainPodsOnANode(t *testing.T) {
	solveAll(t, []riddle{
		{name: "an image", nodes: 1, question: "pod/p", build: func(s scene) {
			s.script("p", kubeletsim.Unpullable())
			s.add(sim.Pod("p", sim.Image("typo")))
		}, want: `
			Pending ImagePull
			p is Pending → the image of its container main, typo, cannot be pulled
			  waiting will not help: correct the image, or make it pullable`},
		{name: "an image that has come", nodes: 1, question: "pod/p", build: func(s scene) {
			s.script("p", kubeletsim.Unpullable())
			s.add(sim.Pod("p"))
			s.after(400)
			s.script("p", kubeletsim.Pullable())
		}, want: `
			Pending BackOff
			p is Pending → its container main backs off after a failure that will pass
			  waiting will help: about 3m51s`},
		{name: "a crash loop", nodes: 1, question: "pod/p", build: func(s scene) {
			s.script("p", kubeletsim.OOMKilledAfter(0))
			s.add(sim.Pod("p"))
		}, want: `
			NotReady CrashLoop
			p is not Ready → its container main exits (OOMKilled) each time that it runs
			  waiting will not help: stop the container exiting`},
		{name: "between crashes", nodes: 1, question: "pod/p", build: func(s scene) {
			s.script("p", kubeletsim.ExitsAfter(15*time.Second, 1))
			s.add(sim.Pod("p"))
		}, want: `
			NotReady CrashLoop
			p is Ready only for the moment → its container main exits (code 1) each time that it runs
			  waiting will not help: stop the container exiting`},
		{name: "crashes that end", nodes: 1, question: "pod/p", build: func(s scene) {
			s.script("p", kubeletsim.Crashes(5))
			s.add(sim.Pod("p"))
			s.after(10)
		}, want: `
			NotReady BackOff
			p is not Ready → its container main backs off after a failure that will pass
			  waiting will help: about 2m25s`},
		{name: "a Secret", nodes: 1, question: "pod/p", build: func(s scene) {
			s.add(podWith(func(p *corev1.PodSpec) {
				p.Containers[0].EnvFrom = []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "key"}}}}
			}))
		}, want: `
			Pending MissingReference
			p is Pending → its container main cannot be configured: secret "key" not found
			  waiting will not help: create what is missing, or mark the reference optional`},
		{name: "a ConfigMap", nodes: 1, question: "pod/p", build: func(s scene) {
			s.add(podWith(func(p *corev1.PodSpec) {
				p.Volumes = []corev1.Volume{{Name: "v", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "settings"}}}}}
				p.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "v", MountPath: "/v"}}
			}))
		}, want: `
			Pending MissingReference
			p is Pending → a volume cannot be mounted: configmap "settings" not found
			  waiting will not help: create what is missing, or mark the reference optional`},
		{name: "a slow init container", nodes: 1, question: "pod/p", build: func(s scene) {
			s.script("p", kubeletsim.ExitsAfter(3*time.Minute, 0).In("setup"))
			s.add(podWith(func(p *corev1.PodSpec) { p.InitContainers = []corev1.Container{{Name: "setup", Image: "setup"}} }))
		}, want: `
			Pending Initializing
			p is Pending → its init container setup has yet to finish
			  waiting will help: about 2m42s`},
		{name: "a failing init container", nodes: 1, question: "pod/p", build: func(s scene) {
			s.script("p", kubeletsim.ExitsAfter(0, 2).In("setup"))
			s.add(podWith(func(p *corev1.PodSpec) { p.InitContainers = []corev1.Container{{Name: "setup", Image: "setup"}} }))
		}, want: `
			Pending CrashLoop
			p is Pending → its init container setup exits (code 2) each time that it runs
			  waiting will not help: stop the container exiting`},
		{name: "a readiness probe", nodes: 1, question: "pod/p", build: func(s scene) {
			s.script("p", kubeletsim.ReadyAfter(2*time.Minute))
			s.add(podWith(func(p *corev1.PodSpec) { p.Containers[0].ReadinessProbe = anyProbe() }))
		}, want: `
			NotReady Starting
			p is not Ready → its container main has yet to become ready
			  waiting will help: about 1m50s`},
		{name: "a startup probe", nodes: 1, question: "pod/p", build: func(s scene) {
			s.script("p", kubeletsim.PassesStartupProbeAfter(time.Minute))
			s.add(podWith(func(p *corev1.PodSpec) { p.Containers[0].StartupProbe = anyProbe() }))
		}, want: `
			NotReady StartupProbe
			p is not Ready → its container main is killed before it passes its startup probe
			  waiting will not help: give the probe more time, or have the container start sooner`},
		{name: "a liveness probe", nodes: 1, question: "pod/p", build: func(s scene) {
			s.script("p", kubeletsim.FailsLivenessProbeAfter(0), kubeletsim.ReadyAfter(time.Minute))
			s.add(podWith(func(p *corev1.PodSpec) { p.Containers[0].LivenessProbe = anyProbe() }))
		}, want: `
			NotReady LivenessProbe
			p is not Ready → its container main keeps failing its liveness probe
			  waiting will not help: have the container pass the probe`},
		{name: "a readiness gate", nodes: 1, question: "pod/p", build: func(s scene) {
			s.add(podWith(func(p *corev1.PodSpec) {
				p.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "example.com/lb"}}
			}))
		}, want: `
			NotReady ReadinessGate
			p is not Ready → its readiness gate example.com/lb is not True
			  waiting will not help: have the gate's controller set that condition`},
		{name: "a kubelet that is down", nodes: 2, question: "statefulset/db", build: func(s scene) {
			s.add(sim.StatefulSet("db", 1))
			s.ok(s.StopKubelet(s.Pods()[0].Spec.NodeName))
			s.after(70)
		}, want: `
			Unavailable NotReady KubeletDown
			StatefulSet db has 0 of 1 ready → db-0 is not Ready → the kubelet of node-2 is down
			  waiting will not help: start the kubelet, or remove the node`},
		{name: "a replica that will be replaced", nodes: 2, question: "deployment/web", build: func(s scene) {
			s.add(sim.Deployment("web", 1))
			s.ok(s.StopKubelet(s.Pods()[0].Spec.NodeName))
			s.after(70)
		}, want: `
			Unavailable TaintEviction
			Deployment web has 0 of 1 available → web-* will be replaced when it stops tolerating the taint node.kubernetes.io/unreachable of node-2
			  waiting will help: about 4m36s`},
		{name: "rejection", nodes: 1, question: "pod/p", build: func(s scene) {
			s.add(sim.Pod("p", sim.OnNode("node-1"), sim.Requests("cpu", "3")))
		}, want: `
			Failed Rejected
			p has failed → its kubelet rejected it: Node didn't have enough resource: cpu, requested: 3000, used: 0, capacity: 2000
			  waiting will not help: replace it: a pod that has failed never runs again`},
		{name: "eviction for pressure", nodes: 1, question: "pod/p", build: func(s scene) {
			s.script("p", kubeletsim.StopsWith(143))
			s.add(sim.Pod("p"))
			s.ok(s.SetSystemUsage("node-1", corev1.ResourceMemory, "1Ti"))
			s.after(60)
		}, want: `
			Failed Evicted
			p has failed → its kubelet evicted it: The node was low on resource: memory
			  waiting will not help: replace it: a pod that has failed never runs again`},
		{name: "a fixture", nodes: 1, question: "pod/p", build: func(s scene) {
			s.add(sim.Pod("p", sim.Unready))
		}, want: `
			NotReady Fixture
			p is not Ready → it is a fixture, which keeps the status that it was given
			  waiting will not help: give it to HandOver`},
	})
}

func TestExplainNodes(t *testing.T) {
	solveAll(t, []riddle{
		{name: "cordoned and down", nodes: 1, question: "node/node-1", build: func(s scene) {
			s.cordon("node-1")
			s.ok(s.StopKubelet("node-1"))
			s.after(70)
		}, want: `
			NodeNotReady KubeletDown | Cordoned
			node-1 is not Ready → its kubelet is down
			  waiting will not help: start the kubelet, or remove the node
			node-1 is cordoned
			  waiting will not help: uncordon node-1
			in all, waiting will not help`},
		{name: "pressure that has passed", nodes: 1, question: "node/node-1", build: func(s scene) {
			s.ok(s.SetSystemUsage("node-1", corev1.ResourceMemory, "1Ti"))
			s.after(30)
			s.ok(s.SetSystemUsage("node-1", corev1.ResourceMemory, "0"))
			s.after(30)
		}, want: `
			NodePressure
			node-1 has MemoryPressure
			  waiting will help: about 4m20s`},
	})
}

func TestExplainWorkloads(t *testing.T) {
	solveAll(t, []riddle{
		{name: "a quota", nodes: 1, question: "deployment/web", build: func(s scene) {
			s.add(podQuota("1"))
			s.add(sim.Deployment("web", 3))
		}, want: `
			Unavailable PodsMissing Quota
			Deployment web has 1 of 3 available → 2 pods of ReplicaSet web-* are missing → the quota q refuses more: requested: pods=1, used: pods=1, limited: pods=1
			  waiting will not help: raise the quota, or have the pods meet it`},
		{name: "a service account", nodes: 1, question: "statefulset/db", build: func(s scene) {
			s.add(edited(sim.StatefulSet("db", 2), func(db *appsv1.StatefulSet) { db.Spec.Template.Spec.ServiceAccountName = "robot" }))
		}, want: `
			Unavailable PodsMissing ServiceAccountMissing
			StatefulSet db has 0 of 2 ready → 2 pods of StatefulSet db are missing → the service account robot does not exist
			  waiting will not help: create the service account`},
		{name: "admission", nodes: 1, question: "daemonset/agent", build: func(s scene) {
			s.ok(s.Admit(reactors.Validating("strict", func(*podRequest) error { return errors.New("no agents") })))
			s.add(sim.DaemonSet("agent"))
		}, want: `
			Unavailable PodsMissing AdmissionRefused
			DaemonSet agent has 0 of 1 ready → 1 pod of DaemonSet agent is missing → the API refuses them: admission webhook "strict" denied the request: no agents
			  waiting will not help: change the template, or what refuses it`},
		{name: "paused", nodes: 1, question: "deployment/web", build: func(s scene) {
			s.add(edited(sim.Deployment("web", 2), func(d *appsv1.Deployment) { d.Spec.Paused = true }))
		}, want: `
			Unavailable Paused
			Deployment web has 0 of 2 available → it is paused
			  waiting will not help: resume it`},
		{name: "a stuck rollout", nodes: 1, question: "deployment/web", build: func(s scene) {
			s.add(sim.Deployment("web", 4))
			s.ok(s.Script(sim.Image("v2"), kubeletsim.Unpullable()))
			s.did(s.Client().AppsV1().Deployments("default").Patch(t.Context(), "web", types.MergePatchType, []byte(`{"spec":{"template":{"spec":{"containers":[{"name":"main","image":"v2"}]}}}}`), metav1.PatchOptions{}))
			s.after(700)
		}, want: `
			Unavailable Rollout Pending ImagePull
			Deployment web has 3 of 4 available, 2 up to date → its rollout is past its progress deadline → web-* (and 1 like it) is Pending → the image of its container main, v2, cannot be pulled
			  waiting will not help: correct the image, or make it pullable; or roll it back`},
		{name: "a slow rollout", nodes: 1, question: "deployment/web", build: func(s scene) {
			s.add(sim.Deployment("web", 8))
			s.ok(s.Script(sim.Image("v2"), kubeletsim.ReadyAfter(2*time.Minute)))
			s.did(s.Client().AppsV1().Deployments("default").Patch(t.Context(), "web", types.MergePatchType, []byte(`{"spec":{"template":{"spec":{"containers":[{"name":"main","image":"v2"}]}}}}`), metav1.PatchOptions{}))
			s.after(10)
		}, want: `
			Unavailable Rollout NotReady Starting
			Deployment web has 6 of 8 available, 4 up to date → its rollout waits for the new pods → web-* (and 3 like it) is not Ready → its container main has yet to become ready
			  waiting will help: about 3m52s`},
		{name: "a lower ordinal", nodes: 1, question: "statefulset/db", build: func(s scene) {
			s.script("db", kubeletsim.ReadyAfter(2*time.Minute))
			s.add(sim.StatefulSet("db", 3))
		}, want: `
			Unavailable AwaitsOrdinal NotReady Starting
			StatefulSet db has 0 of 3 ready → 2 pods of StatefulSet db are missing, since it makes them in order → db-0 is not Ready → its container main has yet to become ready
			  waiting will help: about 5m43s`},
		{name: "a failed Job", nodes: 1, question: "job/report", build: func(s scene) {
			s.script("report", kubeletsim.ExitsAfter(0, 3))
			s.add(edited(sim.Job("report"), func(j *batchv1.Job) { j.Spec.BackoffLimit = ptr.To(int32(1)) }))
			s.after(60)
		}, want: `
			JobFailed Failed Exited
			Job report has failed: Job has reached the specified backoff limit → report-* (and 1 like it) has failed → its container main exited with code 3 (Error)
			  waiting will not help: mend that, and create the Job again`},
		{name: "a Job that waits in line", nodes: 1, question: "job/report", build: func(s scene) {
			s.script("report", kubeletsim.ExitsAfter(time.Minute, 0))
			s.add(edited(sim.Job("report", sim.Requests("cpu", "2")), func(j *batchv1.Job) { j.Spec.Parallelism, j.Spec.Completions = ptr.To[int32](4), ptr.To[int32](4) }))
		}, want: `
			Unavailable Pending AwaitsPlace | Unavailable Pending AwaitsPlace Running
			Job report has 4 active, 0 succeeded and 0 failed → report-* (and 1 like it) is Pending → it waits in line for the room that its Job's other pods take in turn
			  waiting will help
			Job report has 4 active, 0 succeeded and 0 failed → report-* is Pending → it needs a place that another pod has yet to leave → report-* has yet to finish
			  waiting will help: about 43s
			in all, waiting will help`},
		{name: "a Job that backs off", nodes: 1, question: "job/report", build: func(s scene) {
			s.script("report", kubeletsim.ExitsAfter(0, 3))
			s.add(sim.Job("report"))
		}, want: `
			Unavailable BackOff CrashLoop
			Job report has 0 active, 0 succeeded and 2 failed → it backs off before its next pod → its container main exits (code 3) each time that it runs
			  waiting will not help: stop the container exiting`},
		{name: "minReadySeconds", nodes: 1, question: "deployment/web", build: func(s scene) {
			s.add(edited(sim.Deployment("web", 2), func(d *appsv1.Deployment) { d.Spec.MinReadySeconds = 300 }))
			s.after(200)
		}, want: `
			Unavailable MinReadySeconds
			Deployment web has 0 of 2 available → its pods must be Ready for 300 seconds
			  waiting will help: about 1m21s`},
		{name: "a suspended Job", nodes: 1, question: "job/report", build: func(s scene) {
			s.add(edited(sim.Job("report"), func(j *batchv1.Job) { j.Spec.Suspend = ptr.To(true) }))
		}, want: `
			Suspended
			Job report is suspended
			  waiting will not help: set spec.suspend to false`},
		{name: "a controller that is off", nodes: 1, opts: []sim.Option{sim.WithoutControllers(reactors.ReplicaSetController)}, question: "deployment/web", build: func(s scene) {
			s.add(sim.Deployment("web", 2))
		}, want: `
			Unavailable PodsMissing ControllerOff
			Deployment web has 0 of 2 available → 2 pods of ReplicaSet web-* are missing → replicaset-controller is switched off
			  waiting will not help: make the cluster with it, or do its work yourself`},
		{name: "a controller that is paused", nodes: 1, question: "deployment/web", build: func(s scene) {
			s.ok(s.Pause(reactors.DeploymentController))
			s.add(sim.Deployment("web", 2))
		}, want: `
			Unavailable ControllerPaused
			Deployment web has 0 of 2 available → deployment-controller is paused
			  waiting will not help: resume it`},
	})
}
