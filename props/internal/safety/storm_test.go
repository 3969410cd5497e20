package safety_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/props"
	"github.com/fakecluster/fakecluster/sim"
)

var (
	storms     = flag.Int("storms", 60, "how many storms to run")
	firstStorm = flag.Int("first-storm", 0, "the seed of the first storm")
)

// A storm does random things to a cluster, many of them within the moment that a component takes to react.
// None of them breaks an invariant.
type storm struct {
	*rand.Rand
	c     *sim.Cluster
	kinds []string // of the workloads app-0, app-1 and so on
	log   []string
}

func pick[T any](s *storm, items ...T) T { return items[s.IntN(len(items))] }

func (s *storm) sometimes() bool { return s.IntN(5) == 0 }

func (s *storm) shape(spec *corev1.PodSpec, app string) {
	main := &spec.Containers[0]
	main.Resources.Requests = corev1.ResourceList{"cpu": resource.MustParse(pick(s, "0", "200m", "500m", "1"))}
	peers := &metav1.LabelSelector{MatchLabels: map[string]string{"app": pick(s, app, app, "app-0")}}
	terms := []corev1.PodAffinityTerm{{LabelSelector: peers, TopologyKey: pick(s, corev1.LabelHostname, corev1.LabelTopologyZone, "pool")}}
	extra := corev1.Container{Name: "extra", Image: "extra", Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse("600m")}}}
	for range s.IntN(3) {
		switch s.IntN(10) {
		case 0:
			spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
		case 1:
			spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
		case 2, 3:
			spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
				MaxSkew: 1, TopologyKey: terms[0].TopologyKey, LabelSelector: peers, WhenUnsatisfiable: corev1.DoNotSchedule, MinDomains: pick(s, nil, nil, ptr.To[int32](3)),
				NodeTaintsPolicy: pick(s, nil, ptr.To(corev1.NodeInclusionPolicyHonor)),
			}}
		case 4:
			main.Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}
		case 5:
			spec.NodeSelector = map[string]string{"pool": "a"}
		case 6:
			extra.RestartPolicy = pick(s, nil, ptr.To(corev1.ContainerRestartPolicyAlways))
			spec.InitContainers = []corev1.Container{extra}
		case 7:
			main.Resources.Limits = corev1.ResourceList{"example.com/gpu": resource.MustParse("1")}
		case 8:
			spec.PriorityClassName = "high"
		case 9:
			spec.Tolerations = []corev1.Toleration{{Key: "dedicated", Operator: corev1.TolerationOpExists}}
		}
	}
}

func (s *storm) workload(app string) (string, runtime.Object) {
	some, minReady := ptr.To(pick(s, intstr.FromInt32(1), intstr.FromInt32(2), intstr.FromString("40%"))), pick[int32](s, 0, 0, 5)
	none := ptr.To(intstr.FromInt32(0))
	switch s.IntN(7) {
	case 0, 1:
		set := sim.StatefulSet(app, 1+s.IntN(4), pick(s, []sim.ObjectOption{}, []sim.ObjectOption{sim.ClaimTemplate("data", "1Gi")})...)
		s.shape(&set.Spec.Template.Spec, app)
		set.Spec.PodManagementPolicy, set.Spec.MinReadySeconds = pick(s, appsv1.OrderedReadyPodManagement, appsv1.ParallelPodManagement), minReady
		set.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{Type: "RollingUpdate", RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: ptr.To(pick[int32](s, 0, 0, 1))}}
		return "StatefulSet", set
	case 2, 3:
		ds := sim.DaemonSet(app)
		s.shape(&ds.Spec.Template.Spec, app)
		ds.Spec.MinReadySeconds = minReady
		ds.Spec.UpdateStrategy.RollingUpdate = pick(s, &appsv1.RollingUpdateDaemonSet{MaxUnavailable: some}, &appsv1.RollingUpdateDaemonSet{MaxUnavailable: none, MaxSurge: some})
		return "DaemonSet", ds
	}
	d := sim.Deployment(app, 1+s.IntN(7))
	s.shape(&d.Spec.Template.Spec, app)
	d.Spec.MinReadySeconds = minReady
	d.Spec.Strategy.RollingUpdate = pick(s, nil, &appsv1.RollingUpdateDeployment{MaxSurge: some, MaxUnavailable: none}, &appsv1.RollingUpdateDeployment{MaxSurge: none, MaxUnavailable: some})
	if s.sometimes() {
		d.Spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	}
	return "Deployment", d
}

func newStorm(t testing.TB, seed int) *storm {
	s := &storm{Rand: rand.New(rand.NewPCG(uint64(seed), 0))}
	opts := []sim.Option{sim.WithSeed(uint64(seed)), sim.WithoutActions(), sim.WithInvariants(props.Invariants()...)}
	for range 2 + s.IntN(4) {
		opts = append(opts, sim.WithNodes(1, sim.Capacity("cpu", pick(s, "1", "2", "4")), sim.Capacity("pods", pick(s, "4", "20")),
			sim.Capacity("example.com/gpu", pick(s, "0", "2")), sim.NodeLabel("pool", pick(s, "a", "b"))))
	}
	if s.sometimes() {
		opts = append(opts, sim.WithDelays(sim.Delays{Controller: pick(s, 0, 3*time.Second), Binding: pick(s, 0, 2*time.Second), Kubelet: pick(s, 0, time.Second)}))
	}
	var err error
	s.c, err = sim.New(opts...)
	require.NoError(t, err)
	objects := []runtime.Object{&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "high"}, Value: 1000}}
	for i := range 1 + s.IntN(4) {
		app := fmt.Sprint("app-", i)
		kind, workload := s.workload(app)
		budget := sim.Budget(app, pick(s, sim.MinAvailable(1), sim.MaxUnavailable(1), sim.MinAvailable("50%"), sim.MaxUnavailable("30%")))
		budget.Spec.UnhealthyPodEvictionPolicy = pick(s, nil, ptr.To(policyv1.AlwaysAllow))
		s.kinds, objects = append(s.kinds, kind), append(objects, workload, budget)
	}
	require.NoError(t, s.c.Add(objects...))
	return s
}

// blow ignores refusals, which are outcomes like any other.
func (s *storm) blow(ctx context.Context) {
	client, node, i := s.c.Client(), fmt.Sprint("node-", 1+s.IntN(5)), s.IntN(len(s.kinds))
	app, pod := fmt.Sprint("app-", i), pick(s, append(s.c.Pods(), *sim.Pod("none"))...)
	pods, merge, opts := client.CoreV1().Pods("default"), types.StrategicMergePatchType, metav1.PatchOptions{}
	patch := func(text string) {
		switch s.log = append(s.log, text); s.kinds[i] {
		case "Deployment":
			_, _ = client.AppsV1().Deployments("default").Patch(ctx, app, merge, []byte(text), opts)
		case "StatefulSet":
			_, _ = client.AppsV1().StatefulSets("default").Patch(ctx, app, merge, []byte(text), opts)
		default:
			_, _ = client.AppsV1().DaemonSets("default").Patch(ctx, app, merge, []byte(text), opts)
		}
	}
	patchNode := func(text string, subresource ...string) {
		_, _ = client.CoreV1().Nodes().Patch(ctx, node, merge, []byte(text), opts, subresource...)
	}
	roll := func() {
		patch(fmt.Sprintf(`{"spec":{"template":{"spec":{"containers":[{"name":"main","image":"app:%d"}]}}}}`, s.IntN(3)))
	}
	scale := func() { patch(fmt.Sprintf(`{"spec":{"replicas":%d}}`, s.IntN(9))) }
	evict := func() {
		for _, pod := range s.c.Pods(sim.Labeled("app", app)) {
			_ = pods.EvictV1(ctx, &policyv1.Eviction{ObjectMeta: pod.ObjectMeta})
		}
	}
	actions := []func(){
		roll, roll, roll, roll, scale, scale, evict, evict,
		func() { patch(fmt.Sprintf(`{"spec":{"paused":%t}}`, s.sometimes())) },
		func() { _ = pods.Delete(ctx, pod.Name, metav1.DeleteOptions{}) },
		func() {
			_, _ = pods.Patch(ctx, pod.Name, merge, []byte(`{"metadata":{"labels":{"app":"`+app+`"}}}`), opts)
		},
		func() { patchNode(fmt.Sprintf(`{"spec":{"unschedulable":%t}}`, s.IntN(2) == 0)) },
		func() { patchNode(`{"metadata":{"labels":{"pool":` + pick(s, `"a"`, `"b"`, "null") + `}}}`) },
		func() {
			patchNode(`{"spec":{"taints":[` + pick(s, "", `{"key":"dedicated","effect":"NoSchedule"}`, `{"key":"dedicated","effect":"NoExecute"}`) + `]}}`)
		},
		func() { patchNode(`{"status":{"capacity":{"cpu":"`+pick(s, "1", "3")+`"}}}`, "status") },
		func() {
			_ = s.c.Add(sim.Pod(fmt.Sprint("direct-", s.IntN(9)), sim.OnNode(node), sim.Requests("cpu", "700m")))
		},
		func() {
			_ = s.c.Add(sim.Pod(fmt.Sprint("fixture-", s.IntN(9)), sim.OnNode(node), sim.Requests("cpu", "700m"), sim.Ready))
		},
		func() { _ = s.c.AddStaticPod(node, sim.Pod("static", sim.Requests("cpu", "300m"))) },
		func() { _ = s.c.Add(sim.Job(fmt.Sprint("job-", i), sim.Requests("cpu", "500m"))) },
		func() { _ = s.c.Reboot(node, pick(s, time.Second, time.Minute, 7*time.Minute)) },
		func() { _ = pick(s, s.c.StopKubelet, s.c.StartKubelet, s.c.RemoveNode)(node) },
		func() { _ = s.c.AddNode(node, sim.Capacity("cpu", "2")) },
		func() { _ = s.c.SetSystemUsage(node, "memory", pick(s, "0", "0", "32Gi")) },
		func() {
			_ = s.c.Script(sim.Labeled("app", app), pick(s, kubeletsim.ReadyAfter(8*time.Second), kubeletsim.Crashes(2), kubeletsim.IgnoresSIGTERM(),
				kubeletsim.NeverReady(), kubeletsim.ExitsAfter(20*time.Second, 1), kubeletsim.Defaults()))
		},
		func() {
			_ = client.AppsV1().Deployments("default").Delete(ctx, app, metav1.DeleteOptions{PropagationPolicy: pick(s, nil, ptr.To(metav1.DeletePropagationForeground))})
		},
	}
	action := s.IntN(len(actions))
	s.log = append(s.log, fmt.Sprint(s.c.Clock().Now().Format("15:04:05.000 action "), action, " ", node, " ", app, " ", pod.Name))
	actions[action]()
}

func TestStormsRaiseNoAlarm(t *testing.T) {
	for seed := *firstStorm; seed < *firstStorm+*storms; seed++ {
		s := newStorm(t, seed)
		for range s.IntN(25) {
			wait := pick[time.Duration](s, 0, 0, 12, 22, 33, 1100, 4000, 20_000, 70_000) * time.Millisecond
			require.NoError(t, s.c.Advance(wait))
			s.blow(t.Context())
		}
		if err := props.Converge(s.c); err != nil {
			t.Errorf("storm %d: %v", seed, err)
		}
		if violations := s.c.Violations(); len(violations) > 0 {
			t.Errorf("storm %d: %s", seed, violations[0])
		}
		if t.Failed() && *storms == 1 {
			t.Logf("%q\n%s", s.log, s.c.Diagnosis())
		}
		s.c.Close()
	}
}
