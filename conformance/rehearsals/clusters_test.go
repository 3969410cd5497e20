package rehearsals

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/props"
	"github.com/fakecluster/fakecluster/sim"
)

// A cluster is what to build on a real control plane, and which of its nodes to drain in turn.
type cluster struct {
	name    string
	objects []runtime.Object
	drain   []string
}

// nodes returns node-1 and up, with 4 CPUs each, in the zones.
func nodes(zones ...string) (objects []runtime.Object) {
	for i, zone := range zones {
		node := sim.Node(fmt.Sprint("node-", i+1), sim.Capacity("cpu", "4"), sim.NodeLabel(corev1.LabelTopologyZone, zone))
		objects = append(objects, node)
	}
	return objects
}

func deployment(name string, replicas int, cpu string, edits ...func(*corev1.PodSpec)) *appsv1.Deployment {
	d := sim.Deployment(name, replicas, sim.Requests("cpu", cpu))
	for _, edit := range edits {
		edit(&d.Spec.Template.Spec)
	}
	return d
}

func app(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}
}

func apart(name string) func(*corev1.PodSpec) {
	return func(spec *corev1.PodSpec) {
		spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{LabelSelector: app(name), TopologyKey: corev1.LabelHostname}},
		}}
	}
}

func selecting(key, value string) func(*corev1.PodSpec) {
	return func(spec *corev1.PodSpec) { spec.NodeSelector = map[string]string{key: value} }
}

// zonalSet returns a StatefulSet with a member and a volume in each of the zones.
func zonalSet(name string, zones ...string) []runtime.Object {
	set := sim.StatefulSet(name, len(zones), sim.ClaimTemplate("data", "1Gi"))
	set.Spec.VolumeClaimTemplates[0].Spec.StorageClassName = ptr.To("")
	objects := []runtime.Object{set}
	for i, zone := range zones {
		objects = append(objects, &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(name, "-", i)}, Spec: corev1.PersistentVolumeSpec{
			Capacity: corev1.ResourceList{"storage": resource.MustParse("1Gi")}, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			PersistentVolumeSource: corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: "/mnt/disk"}},
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{zone}}},
			}}}},
		}})
	}
	return objects
}

func written() []cluster {
	one, two := []string{"node-1"}, []string{"node-1", "node-2"}
	with := func(base []runtime.Object, more ...runtime.Object) []runtime.Object { return append(base, more...) }
	oneAtATime := func(name string) runtime.Object { return sim.Budget(name, sim.MaxUnavailable(1)) }
	second := sim.Budget("web", sim.MinAvailable(1))
	second.Name = "web-too"
	spread := func(spec *corev1.PodSpec) {
		spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: app("web"),
		}}
	}
	hostPort := func(spec *corev1.PodSpec) {
		spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}
	}
	urgent := func(spec *corev1.PodSpec) { spec.PriorityClassName = "urgent" }
	scratch := func(spec *corev1.PodSpec) {
		spec.Volumes = []corev1.Volume{{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	}
	return []cluster{
		{"roomy", with(nodes("a", "b", "c"), deployment("web", 6, "100m"), oneAtATime("web"), deployment("api", 3, "500m"), sim.DaemonSet("agent")), two},
		{"no-room", with(nodes("a", "b"), deployment("web", 2, "3"), deployment("api", 2, "100m")), one},
		{"no-room-under-a-budget", with(nodes("a", "b", "c"), deployment("web", 6, "2"), oneAtATime("web")), one},
		{"anti-affinity", with(nodes("a", "b", "c"), deployment("web", 3, "100m", apart("web")), oneAtATime("web"), deployment("api", 3, "100m")), two},
		{"zonal-volumes", with(slices.Concat(nodes("a", "b", "c"), zonalSet("db", "a", "b", "c")), oneAtATime("db")), two},
		{"zonal-volumes-with-a-spare", with(slices.Concat(nodes("a", "b", "a"), zonalSet("db", "a", "a", "b")), oneAtATime("db")), one},
		{"spread", with(nodes("a", "b", "c"), deployment("web", 3, "100m", spread)), one},
		{"host-ports", with(nodes("a", "b"), deployment("ingress", 2, "100m", hostPort), deployment("web", 4, "100m")), one},
		{"selector", with(nodes("a", "b"), deployment("gpu", 1, "100m", selecting(corev1.LabelTopologyZone, "a")), deployment("web", 2, "100m")), one},
		{"tainted-spare", with(nodes("a"), sim.Node("node-2", sim.Taint("team", "other", corev1.TaintEffectNoSchedule)), deployment("web", 2, "100m")), one},
		{"preemption", with(nodes("a", "b"), &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "urgent"}, Value: 100},
			deployment("web", 2, "2", urgent, func(spec *corev1.PodSpec) {
				spread(spec)
				spec.TopologySpreadConstraints[0].NodeTaintsPolicy = ptr.To(corev1.NodeInclusionPolicyHonor)
			}),
			deployment("batch", 1, "2", selecting(corev1.LabelTopologyZone, "b"))), one},
		{"budget-of-zero", with(nodes("a", "b"), deployment("web", 2, "100m", apart("web")), sim.Budget("web", sim.MinAvailable(2))), one},
		{"two-budgets", with(nodes("a", "b"), deployment("web", 2, "100m", apart("web")), oneAtATime("web"), second), one},
		{"bare-pod", with(nodes("a", "b"), sim.Pod("solo", sim.OnNode("node-1")), deployment("web", 2, "100m")), one},
		{"empty-dir", with(nodes("a", "b"), deployment("cache", 2, "100m", apart("cache"), scratch)), one},
	}
}

// generated returns clusters that nobody chose. KWOK ends a Job at once, so they have none.
func generated() (clusters []cluster) {
	generator := props.Clusters(props.Bounds{
		Nodes: props.Between(3, 4), Workloads: props.Between(3, 5), Replicas: props.Between(2, 5),
		WorkloadKinds: []string{"Deployment", "StatefulSet", "ReplicaSet", "DaemonSet", "ReplicationController"},
	})
	for seed := range 10 {
		clusters = append(clusters, cluster{fmt.Sprint("generated-", seed), generator.Example(seed).Objects, []string{"node-1", "node-2"}})
	}
	return clusters
}
