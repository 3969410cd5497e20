package limits

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/sim"
)

// A churn replaces pods in a cluster, round after round. A round leaves as many objects as it found.
type churn struct {
	*testing.T
	*sim.Cluster
	api    kubernetes.Interface
	serial int
	nodes  int // that have come and gone
}

// A way is one in which pods get replaced.
type way struct {
	name  string
	start func(*churn) // may be nil
	round func(*churn)
}

var ways = []way{
	{"deletion", func(c *churn) { c.serve(sim.Deployment("deleted", 5), "deleted") }, func(c *churn) { c.deletePods("deleted") }},
	{"eviction", func(c *churn) { c.serve(sim.Deployment("evicted", 3), "evicted") }, (*churn).evict},
	{"rollouts", (*churn).startRollouts, (*churn).rollOut},
	{"statefulsets", nil, (*churn).statefulSet},
	{"nodes", (*churn).startDaemons, (*churn).replaceNode},
	{"jobs", nil, (*churn).job},
	{"cronjobs", nil, (*churn).cronJob},
	{"namespaces", nil, (*churn).namespace},
	{"crashes", (*churn).startCrashing, (*churn).crash},
	{"stuck", nil, (*churn).stuck},
	{"fixtures", nil, (*churn).fixtures},
	{"watches", func(c *churn) { c.add(sim.ReplicaSet("watched", 1)) }, (*churn).watch},
}

var background = metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationBackground)}

func (c *churn) ok(err error) { c.Helper(); require.NoError(c.T, err) }

func (c *churn) made(_ any, err error) { c.Helper(); c.ok(err) }

// do follows a call with all that it causes.
func (c *churn) do(err error) { c.Helper(); c.ok(err); c.ok(c.Settle()) }

func (c *churn) add(objects ...runtime.Object) { c.Helper(); c.do(c.Add(objects...)) }

// fresh returns a name that has not been used, and is as long as the others.
func (c *churn) fresh() string {
	c.serial++
	return fmt.Sprintf("n%08d", c.serial)
}

func quota(namespace string) *corev1.ResourceQuota {
	return &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "pods"},
		Spec:       corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("100")}},
	}
}

func (c *churn) serve(workload runtime.Object, app string) {
	c.add(workload, sim.Service(app), sim.Budget(app, sim.MaxUnavailable(2)))
}

func (c *churn) stopServing(app string) {
	c.ok(c.api.CoreV1().Services("default").Delete(c.Context(), app, background))
	c.do(c.api.PolicyV1().PodDisruptionBudgets("default").Delete(c.Context(), app, background))
}

func (c *churn) deletePods(app string) {
	c.do(c.api.CoreV1().Pods("default").DeleteCollection(c.Context(), background, metav1.ListOptions{LabelSelector: "app=" + app}))
}

// evict is refused the last pod.
func (c *churn) evict() {
	for i, pod := range c.Pods(sim.Labeled("app", "evicted")) {
		err := c.api.CoreV1().Pods("default").EvictV1(c.Context(), &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: pod.Name}})
		require.Equal(c.T, i < 2, err == nil, err)
	}
	c.ok(c.Settle())
}

func (c *churn) startRollouts() {
	web, db, agent := sim.Deployment("rolled", 2), sim.StatefulSet("rolled-db", 1), sim.DaemonSet("rolled-agent")
	web.Spec.RevisionHistoryLimit, db.Spec.RevisionHistoryLimit, agent.Spec.RevisionHistoryLimit = ptr.To[int32](1), ptr.To[int32](1), ptr.To[int32](1)
	agent.Spec.Template.Spec.NodeSelector = map[string]string{corev1.LabelHostname: "node-1"}
	c.serve(web, "rolled")
	c.add(db, agent)
}

func (c *churn) rollOut() {
	patch := fmt.Appendf(nil, `{"spec":{"template":{"spec":{"containers":[{"name":"main","image":"example.com/app:%s"}]}}}}`, c.fresh())
	apps := c.api.AppsV1()
	c.made(apps.Deployments("default").Patch(c.Context(), "rolled", types.StrategicMergePatchType, patch, metav1.PatchOptions{}))
	c.made(apps.StatefulSets("default").Patch(c.Context(), "rolled-db", types.StrategicMergePatchType, patch, metav1.PatchOptions{}))
	c.made(apps.DaemonSets("default").Patch(c.Context(), "rolled-agent", types.StrategicMergePatchType, patch, metav1.PatchOptions{}))
	c.ok(c.Settle())
}

func (c *churn) statefulSet() {
	set := sim.StatefulSet(c.fresh(), 1, sim.ClaimTemplate("data", "1Gi"))
	set.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{WhenDeleted: appsv1.DeletePersistentVolumeClaimRetentionPolicyType}
	c.serve(set, set.Name)
	_, _, err := c.Exec(c.Context(), "default", set.Name+"-0", "", "touch", "/tmp-file")
	c.ok(err)
	c.deletePods(set.Name)
	c.ok(c.api.AppsV1().StatefulSets("default").Delete(c.Context(), set.Name, background))
	c.stopServing(set.Name)
}

func (c *churn) startDaemons() {
	for _, name := range []string{"logs", "metrics"} {
		agent := sim.DaemonSet(name)
		agent.Spec.Template.Spec.NodeSelector = map[string]string{"pool": "spot"}
		c.serve(agent, name)
	}
}

// replaceNode has every other node fail before it goes.
func (c *churn) replaceNode() {
	name := c.fresh()
	c.do(c.AddNode(name, sim.NodeLabel("pool", "spot"), sim.NodeLabel(corev1.LabelTopologyZone, name)))
	if c.nodes++; c.nodes%2 == 0 {
		c.ok(c.StopKubelet(name))
		c.ok(c.Advance(time.Minute))
	}
	c.ok(c.RemoveNode(name))
	c.do(c.Advance(90 * time.Second)) // until its pods are collected
}

func (c *churn) job() {
	job := sim.Job(c.fresh())
	job.Spec.Completions, job.Spec.Parallelism, job.Spec.CompletionMode = ptr.To[int32](2), ptr.To[int32](2), ptr.To(batchv1.IndexedCompletion)
	job.Spec.TTLSecondsAfterFinished, job.Spec.ActiveDeadlineSeconds = ptr.To[int32](1), ptr.To[int64](1e7)
	c.made(c.api.BatchV1().Jobs("default").Create(c.Context(), job, metav1.CreateOptions{}))
	c.do(c.Advance(20 * time.Second))
}

func (c *churn) cronJob() {
	cron := sim.CronJob(c.fresh(), "* * * * *")
	cron.Spec.SuccessfulJobsHistoryLimit = ptr.To[int32](1)
	c.made(c.api.BatchV1().CronJobs("default").Create(c.Context(), cron, metav1.CreateOptions{}))
	c.ok(c.Advance(3 * time.Minute))
	c.do(c.api.BatchV1().CronJobs("default").Delete(c.Context(), cron.Name, background))
}

func (c *churn) namespace() {
	name := c.fresh()
	in := sim.InNamespace(name)
	c.made(c.api.CoreV1().Namespaces().Create(c.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{}))
	web := sim.Deployment("web", 1, in, sim.Requests("cpu", fmt.Sprintf("%dm", 1+c.serial%1000)))
	web.Spec.Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{
		{MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: web.Spec.Selector},
	}
	web.Spec.Template.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: web.Spec.Selector}},
	}}
	scaler := &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "web"}, Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
		MaxReplicas: 2, ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"},
	}}
	balanced := sim.Service("web", in)
	balanced.Spec.Type = corev1.ServiceTypeLoadBalancer
	c.add(web, scaler, balanced, quota(name), sim.Budget("web", sim.MinAvailable(1), in), sim.Pod("old", in, sim.Ready, sim.OnNode("node-1")))
	c.do(c.api.CoreV1().Namespaces().Delete(c.Context(), name, background))
}

func (c *churn) startCrashing() {
	c.ok(c.Script(sim.Labeled("app", "crashing"), kubeletsim.Crashes(3)))
	c.serve(sim.Deployment("crashing", 2), "crashing")
}

func (c *churn) crash() {
	c.ok(c.Advance(20 * time.Second))
	c.deletePods("crashing")
}

// stuck deletes workloads that are waiting for something, and so have deadlines and back-offs.
func (c *churn) stuck() {
	name := c.fresh()
	app := sim.Labeled("app", name)
	large, refused, unbound, unmounted := sim.Deployment(name, 1, sim.Requests("cpu", "100")), sim.StatefulSet(name, 1), sim.Pod(name+"-a", app, sim.Mounts(name, "/data")), sim.Pod(name+"-b", app)
	large.Spec.ProgressDeadlineSeconds = ptr.To[int32](1e7)
	refused.Spec.Template.Spec.PriorityClassName = name
	unmounted.Spec.ActiveDeadlineSeconds = ptr.To[int64](1e7)
	unmounted.Spec.Volumes = []corev1.Volume{{Name: "secret", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: name}}}}
	unmounted.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "secret", MountPath: "/secret"}}
	c.add(large, refused, unbound, unmounted)
	c.ok(c.api.AppsV1().Deployments("default").Delete(c.Context(), name, background))
	c.ok(c.api.AppsV1().StatefulSets("default").Delete(c.Context(), name, background))
	c.deletePods(name)
}

// fixtures has one pod come before its owner, and the other's owner never come.
func (c *churn) fixtures() {
	owner, stray := sim.ReplicaSet(c.fresh(), 1, sim.Age(time.Hour)), c.fresh()
	c.add(sim.Pod(c.fresh(), sim.Ready, sim.OnNode("node-1"), sim.OwnedBy(owner)))
	c.add(owner, sim.Pod(stray, sim.Ready, sim.OnNode(c.fresh()), sim.OwnedBy(sim.ReplicaSet(c.fresh(), 1))))
	c.ok(c.api.AppsV1().ReplicaSets("default").Delete(c.Context(), owner.Name, background))
	c.do(c.api.CoreV1().Pods("default").Delete(c.Context(), stray, *metav1.NewDeleteOptions(0)))
}

// watch stops a watch that has not been read.
func (c *churn) watch() {
	opts := metav1.ListOptions{LabelSelector: "app!=" + c.fresh(), AllowWatchBookmarks: true, TimeoutSeconds: ptr.To[int64](1e7)}
	w, err := c.api.CoreV1().Pods("default").Watch(c.Context(), opts)
	c.ok(err)
	defer w.Stop()
	c.deletePods("watched")
}
