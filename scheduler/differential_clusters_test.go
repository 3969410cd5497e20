package scheduler_test

import (
	"fmt"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const (
	rackLabel = "example.com/rack"
	gpuName   = "example.com/gpu"
	hugeName  = "hugepages-2Mi"
)

var (
	drawnNamespaces = []string{"differential-a", "differential-b", "differential-c"}
	drawnApps       = []string{"web", "db", "cache"}
	drawnZones      = []string{"east", "west", "north"}
	drawnImages     = []corev1.ContainerImage{
		{Names: []string{"example.com/tiny:1"}, SizeBytes: 10 << 20},
		{Names: []string{"example.com/small:latest"}, SizeBytes: 300 << 20},
		{Names: []string{"example.com/large:1", "example.com/large:stable"}, SizeBytes: 900 << 20},
		{Names: []string{"example.com/huge:1"}, SizeBytes: 3000 << 20},
	}
)

// dice is SplitMix64, written out so that a seed means the same under every version of Go.
type dice struct{ state uint64 }

func (d *dice) below(n int) int {
	d.state += 0x9e3779b97f4a7c15
	z := (d.state ^ d.state>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return int((z ^ z>>31) % uint64(n))
}

func (d *dice) chance(percent int) bool { return d.below(100) < percent }

func oneOf[T any](d *dice, values ...T) T { return values[d.below(len(values))] }

// A drawnCluster is all that one seed decides.
type drawnCluster struct {
	Nodes       []*corev1.Node
	Services    []*corev1.Service
	ReplicaSets []*appsv1.ReplicaSet
	Bound       []*corev1.Pod
	Probes      []*corev1.Pod // only the last may preempt
}

func drawCluster(seed int) drawnCluster {
	d, prefix := &dice{uint64(seed)}, fmt.Sprintf("c%d-", seed)
	var c drawnCluster
	for i := range 2 + d.below(9) {
		c.Nodes = append(c.Nodes, d.node(prefix+"node"+strconv.Itoa(i)))
	}
	for _, app := range drawnApps {
		meta := metav1.ObjectMeta{Name: prefix + app, Namespace: d.namespace()}
		if d.chance(30) {
			c.Services = append(c.Services, &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{
				ClusterIP: corev1.ClusterIPNone,
				Selector:  oneOf(d, map[string]string{"app": app}, map[string]string{"app": app}, map[string]string{"version": "1"}),
			}})
		}
		if d.chance(35) {
			c.ReplicaSets = append(c.ReplicaSets, idleReplicaSet(meta, app))
		}
	}
	for i := range d.below(min(26, 5*len(c.Nodes))) {
		c.Bound = append(c.Bound, d.boundPod(prefix+"bound"+strconv.Itoa(i), c))
	}
	const probes = 5
	for i := range probes {
		c.Probes = append(c.Probes, d.probe(prefix+"probe"+strconv.Itoa(i), c, i == probes-1))
	}
	return c
}

func (d *dice) namespace() string { return drawnNamespaces[oneOf(d, 0, 0, 0, 0, 0, 1, 1, 2)] }

func (d *dice) node(name string) *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{}}}
	label := func(percent int, key string, values ...string) {
		if d.chance(percent) {
			node.Labels[key] = oneOf(d, values...)
		}
	}
	label(95, corev1.LabelHostname, name)
	label(85, corev1.LabelTopologyZone, drawnZones...)
	label(70, rackLabel, "1", "2", "3", "4")
	label(60, "disk", "ssd", "hdd")

	room := quantities("cpu", oneOf(d, "1", "2", "3500m", "4", "8", "16"), "memory", oneOf(d, "2Gi", "4Gi", "7500Mi", "16Gi", "64Gi"),
		"pods", oneOf(d, "3", "6", "110", "110", "110", "110"), "ephemeral-storage", oneOf(d, "10Gi", "100Gi"))
	if d.chance(35) {
		room[gpuName] = resource.MustParse(oneOf(d, "1", "2", "4"))
	}
	if d.chance(30) {
		room[hugeName] = resource.MustParse(oneOf(d, "128Mi", "1Gi"))
	}
	node.Status = corev1.NodeStatus{Capacity: room, Allocatable: room, Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}}
	for _, image := range drawnImages {
		if d.chance(30) {
			node.Status.Images = append(node.Status.Images, image)
		}
	}

	taint := func(percent int, key string, effect corev1.TaintEffect) {
		if d.chance(percent) {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Value: oneOf(d, "", "x", "y"), Effect: effect})
		}
	}
	taint(12, "dedicated", corev1.TaintEffectNoSchedule)
	taint(5, "broken", corev1.TaintEffectNoExecute)
	taint(15, "spot", corev1.TaintEffectPreferNoSchedule)
	taint(8, "old", corev1.TaintEffectPreferNoSchedule)
	if node.Spec.Unschedulable = d.chance(7); node.Spec.Unschedulable {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	}
	return node
}

// quantities takes names and quantities in turn, and leaves out those that are empty.
func quantities(pairs ...string) corev1.ResourceList {
	list := corev1.ResourceList{}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			list[corev1.ResourceName(pair[0])] = resource.MustParse(pair[1])
		}
	}
	return list
}

// idleReplicaSet has a finalizer so that it can be left terminating, when it neither makes nor deletes pods.
func idleReplicaSet(meta metav1.ObjectMeta, app string) *appsv1.ReplicaSet {
	labels := map[string]string{"app": app}
	meta.Finalizers = []string{"example.com/hold"}
	return &appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{
		Replicas: ptr.To[int32](0),
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "example.com/app:1"}}},
		},
	}}
}

// surroundings are the objects that all the clusters share.
type surroundings struct {
	Namespaces []*corev1.Namespace
	Volumes    []*corev1.PersistentVolume
	Claims     []*corev1.PersistentVolumeClaim
}

// drawnClaims are in every namespace, but for the last.
var drawnClaims = []string{"anywhere", "in-east", "on-ssd", "labelled-west", "exclusive", "unbound", "missing"}

func newSurroundings() (s surroundings) {
	for i, ns := range drawnNamespaces {
		labels := map[string]string{corev1.LabelMetadataName: ns, "team": []string{"red", "red", "blue"}[i]}
		s.Namespaces = append(s.Namespaces, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: ns, Labels: labels}})
		for _, name := range drawnClaims[:len(drawnClaims)-1] {
			s.addClaim(ns, name)
		}
	}
	return s
}

func (s *surroundings) addClaim(ns, name string) {
	size, modes := quantities("storage", "1Gi"), []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany}
	if name == "exclusive" {
		modes[0] = corev1.ReadWriteOncePod
	}
	claim := &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: ns},
		Spec:       corev1.PersistentVolumeClaimSpec{AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size}},
		Status:     corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimPending},
	}
	s.Claims = append(s.Claims, claim)
	volume := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: ns + "-" + name},
		Spec: corev1.PersistentVolumeSpec{
			AccessModes: modes, Capacity: size, ClaimRef: &corev1.ObjectReference{Namespace: ns, Name: name},
			PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/data"}},
		},
		Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeBound},
	}
	only := func(key, value string) *corev1.VolumeNodeAffinity {
		in := corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}}
		return &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{in}}}}}
	}
	switch name {
	case "unbound":
		return
	case "in-east":
		volume.Spec.NodeAffinity = only(corev1.LabelTopologyZone, "east")
	case "on-ssd":
		volume.Spec.NodeAffinity = only("disk", "ssd")
	case "labelled-west":
		volume.Labels = map[string]string{corev1.LabelTopologyZone: "west"}
	}
	claim.Annotations = map[string]string{"pv.kubernetes.io/bind-completed": "yes"}
	claim.Spec.VolumeName, claim.Status.Phase = volume.Name, corev1.ClaimBound
	s.Volumes = append(s.Volumes, volume)
}
