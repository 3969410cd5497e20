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
			`},
		{name: "an image that has come", nodes: 1, question: "pod/p", build: func(s scene) {
			s.script("p", kubeletsim.Unpullable())
			s.add(sim.Pod("p"))
			s.after(400)
			s.script("p", kubeletsim.Pullable())
		}, want: `
			`},
		{name: "a crash loop", nodes: 1, question: "pod/p", build: func(s scene) {
			s.script("p", kubeletsim.OOMKilledAfter(0))
			s.add(sim.Pod("p"))
		}, want: `
			`},
		{name: "crashes that end", nodes: 1, question: "pod/p", build: func(s scene) {
			s.script("p", kubeletsim.Crashes(5))
			s.add(sim.Pod("p"))
		}, want: `
			`},
		{name: "a Secret", nodes: 1, question: "pod/p", build: func(s scene) {
			s.add(podWith(func(p *corev1.PodSpec) {
				p.Containers[0].EnvFrom = []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "key"}}}}
			}))
		}, want: `
			`},
		{name: "a ConfigMap", nodes: 1, question: "pod/p", build: func(s scene) {
			s.add(podWith(func(p *corev1.PodSpec) {
				p.Volumes = []corev1.Volume{{Name: "v", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "settings"}}}}}
				p.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "v", MountPath: "/v"}}
			}))
		}, want: `
			`},
		{name: "a slow init container", nodes: 1, question: "pod/p", build: func(s scene) {
			s.script("p", kubeletsim.ExitsAfter(3*time.Minute, 0).In("setup"))
			s.add(podWith(func(p *corev1.PodSpec) { p.InitContainers = []corev1.Container{{Name: "setup", Image: "setup"}} }))
		}, want: `
			`},
		{name: "a failing init container", nodes: 1, question: "pod/p", build: func(s scene) {
			s.script("p", kubeletsim.ExitsAfter(0, 2).In("setup"))
			s.add(podWith(func(p *corev1.PodSpec) { p.InitContainers = []corev1.Container{{Name: "setup", Image: "setup"}} }))
		}, want: `
			`},
		{name: "a readiness probe", nodes: 1, question: "pod/p", build: func(s scene) {
			s.script("p", kubeletsim.ReadyAfter(2*time.Minute))
			s.add(podWith(func(p *corev1.PodSpec) { p.Containers[0].ReadinessProbe = anyProbe() }))
		}, want: `
			`},
		{name: "a startup probe", nodes: 1, question: "pod/p", build: func(s scene) {
			s.script("p", kubeletsim.PassesStartupProbeAfter(time.Minute))
			s.add(podWith(func(p *corev1.PodSpec) { p.Containers[0].StartupProbe = anyProbe() }))
		}, want: `
			`},
		{name: "a liveness probe", nodes: 1, question: "pod/p", build: func(s scene) {
			s.script("p", kubeletsim.FailsLivenessProbeAfter(0), kubeletsim.ReadyAfter(time.Minute))
			s.add(podWith(func(p *corev1.PodSpec) { p.Containers[0].LivenessProbe = anyProbe() }))
		}, want: `
			`},
		{name: "a readiness gate", nodes: 1, question: "pod/p", build: func(s scene) {
			s.add(podWith(func(p *corev1.PodSpec) {
				p.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "example.com/lb"}}
			}))
		}, want: `
			`},
		{name: "a kubelet that is down", nodes: 2, question: "statefulset/db", build: func(s scene) {
			s.add(sim.StatefulSet("db", 1))
			s.ok(s.StopKubelet(s.Pods()[0].Spec.NodeName))
			s.after(70)
		}, want: `
			`},
		{name: "a replica that will be replaced", nodes: 2, question: "deployment/web", build: func(s scene) {
			s.add(sim.Deployment("web", 1))
			s.ok(s.StopKubelet(s.Pods()[0].Spec.NodeName))
			s.after(70)
		}, want: `
			`},
		{name: "rejection", nodes: 1, question: "pod/p", build: func(s scene) {
			s.add(sim.Pod("p", sim.OnNode("node-1"), sim.Requests("cpu", "3")))
		}, want: `
			`},
		{name: "eviction for pressure", nodes: 1, question: "pod/p", build: func(s scene) {
			s.add(sim.Pod("p"))
			s.ok(s.SetSystemUsage("node-1", corev1.ResourceMemory, "1Ti"))
			s.after(60)
		}, want: `
			`},
		{name: "a fixture", nodes: 1, question: "pod/p", build: func(s scene) {
			s.add(sim.Pod("p", sim.Unready))
		}, want: `
			`},
	})
}

func TestExplainNodes(t *testing.T) {
	solveAll(t, []riddle{
		{name: "cordoned and down", nodes: 1, question: "node/node-1", build: func(s scene) {
			s.cordon("node-1")
			s.ok(s.StopKubelet("node-1"))
			s.after(70)
		}, want: `
			`},
		{name: "pressure that has passed", nodes: 1, question: "node/node-1", build: func(s scene) {
			s.ok(s.SetSystemUsage("node-1", corev1.ResourceMemory, "1Ti"))
			s.after(30)
			s.ok(s.SetSystemUsage("node-1", corev1.ResourceMemory, "0"))
			s.after(30)
		}, want: `
			`},
	})
}

func TestExplainWorkloads(t *testing.T) {
	solveAll(t, []riddle{
		{name: "a quota", nodes: 1, question: "deployment/web", build: func(s scene) {
			s.add(podQuota("1"))
			s.add(sim.Deployment("web", 3))
		}, want: `
			`},
		{name: "a service account", nodes: 1, question: "statefulset/db", build: func(s scene) {
			s.add(edited(sim.StatefulSet("db", 2), func(db *appsv1.StatefulSet) { db.Spec.Template.Spec.ServiceAccountName = "robot" }))
		}, want: `
			`},
		{name: "admission", nodes: 1, question: "daemonset/agent", build: func(s scene) {
			s.ok(s.Admit(reactors.Validating("strict", func(*podRequest) error { return errors.New("no agents") })))
			s.add(sim.DaemonSet("agent"))
		}, want: `
			`},
		{name: "paused", nodes: 1, question: "deployment/web", build: func(s scene) {
			s.add(edited(sim.Deployment("web", 2), func(d *appsv1.Deployment) { d.Spec.Paused = true }))
		}, want: `
			`},
		{name: "a stuck rollout", nodes: 1, question: "deployment/web", build: func(s scene) {
			s.add(sim.Deployment("web", 4))
			s.ok(s.Script(sim.Image("v2"), kubeletsim.Unpullable()))
			s.did(s.Client().AppsV1().Deployments("default").Patch(t.Context(), "web", types.MergePatchType, []byte(`{"spec":{"template":{"spec":{"containers":[{"name":"main","image":"v2"}]}}}}`), metav1.PatchOptions{}))
			s.after(700)
		}, want: `
			`},
		{name: "a slow rollout", nodes: 1, question: "deployment/web", build: func(s scene) {
			s.add(sim.Deployment("web", 8))
			s.ok(s.Script(sim.Image("v2"), kubeletsim.ReadyAfter(2*time.Minute)))
			s.did(s.Client().AppsV1().Deployments("default").Patch(t.Context(), "web", types.MergePatchType, []byte(`{"spec":{"template":{"spec":{"containers":[{"name":"main","image":"v2"}]}}}}`), metav1.PatchOptions{}))
			s.after(10)
		}, want: `
			`},
		{name: "a lower ordinal", nodes: 1, question: "statefulset/db", build: func(s scene) {
			s.script("db", kubeletsim.ReadyAfter(2*time.Minute))
			s.add(sim.StatefulSet("db", 3))
		}, want: `
			`},
		{name: "a failed Job", nodes: 1, question: "job/report", build: func(s scene) {
			s.script("report", kubeletsim.ExitsAfter(0, 3))
			s.add(edited(sim.Job("report"), func(j *batchv1.Job) { j.Spec.BackoffLimit = ptr.To(int32(1)) }))
			s.after(60)
		}, want: `
			`},
		{name: "a suspended Job", nodes: 1, question: "job/report", build: func(s scene) {
			s.add(edited(sim.Job("report"), func(j *batchv1.Job) { j.Spec.Suspend = ptr.To(true) }))
		}, want: `
			`},
		{name: "a controller that is off", nodes: 1, opts: []sim.Option{sim.WithoutControllers(reactors.ReplicaSetController)}, question: "deployment/web", build: func(s scene) {
			s.add(sim.Deployment("web", 2))
		}, want: `
			`},
		{name: "a controller that is paused", nodes: 1, question: "deployment/web", build: func(s scene) {
			s.ok(s.Pause(reactors.DeploymentController))
			s.add(sim.Deployment("web", 2))
		}, want: `
			`},
	})
}
