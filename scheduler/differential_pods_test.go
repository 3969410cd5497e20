package scheduler_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const drawnRuntimeClass = "differential"

var (
	drawnOverhead   = quantities("cpu", "250m", "memory", "120Mi")
	drawnPriorities = []int32{0, 10, 1000}
)

// pod draws what bound pods and probes have in common.
func (d *dice) pod(name string, c drawnCluster) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: d.namespace(), Labels: map[string]string{"app": oneOf(d, drawnApps...)}},
		Spec:       corev1.PodSpec{SchedulerName: corev1.DefaultSchedulerName, Containers: []corev1.Container{d.container("main")}},
	}
	if d.chance(70) {
		pod.Labels["version"] = oneOf(d, "1", "2")
	}
	for _, set := range c.ReplicaSets {
		if set.Namespace == pod.Namespace && set.Spec.Template.Labels["app"] == pod.Labels["app"] {
			pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: set.Name, Controller: ptr.To(true)}}
		}
	}
	spec := &pod.Spec
	if d.chance(20) {
		spec.Containers = append(spec.Containers, d.container("second"))
	}
	for i := 0; i < 3 && d.chance(15+20*i); i++ {
		init := d.container(fmt.Sprint("init", i))
		if d.chance(50) {
			init.RestartPolicy = ptr.To(corev1.ContainerRestartPolicyAlways)
		}
		spec.InitContainers = append(spec.InitContainers, init)
	}
	if d.chance(6) {
		spec.RuntimeClassName, spec.Overhead = ptr.To(drawnRuntimeClass), drawnOverhead
	}
	switch main := &spec.Containers[0]; {
	case d.chance(7):
		main.Resources.Limits = quantities(gpuName, oneOf(d, "1", "1", "2"))
		main.Resources.Requests[gpuName] = main.Resources.Limits[gpuName]
	case d.chance(4):
		main.Resources.Limits = quantities(hugeName, oneOf(d, "64Mi", "512Mi"))
		main.Resources.Requests = quantities("cpu", "100m")
		main.Resources.Requests[hugeName] = main.Resources.Limits[hugeName]
	case len(spec.Containers)+len(spec.InitContainers) == 1 && d.chance(10):
		spec.Resources = &corev1.ResourceRequirements{Requests: quantities("cpu", oneOf(d, "", "750m", "2"), "memory", oneOf(d, "1Gi", "3Gi"))}
	}
	if d.chance(18) {
		owner := &spec.Containers[0]
		if len(spec.InitContainers) > 0 {
			owner = &spec.InitContainers[0]
		}
		owner.Ports = []corev1.ContainerPort{{
			ContainerPort: 80, HostPort: oneOf[int32](d, 80, 80, 80, 443), HostIP: oneOf(d, "", "", "0.0.0.0", "10.0.0.1", "10.0.0.2"),
			Protocol: oneOf(d, corev1.ProtocolTCP, corev1.ProtocolTCP, corev1.ProtocolTCP, corev1.ProtocolUDP),
		}}
	}
	return pod
}

func (d *dice) container(name string) corev1.Container {
	return corev1.Container{
		Name:  name,
		Image: oneOf(d, "example.com/app:1", "example.com/app:1", "example.com/tiny:1", "example.com/small", "example.com/large:1", "example.com/large:stable", "example.com/huge:1"),
		Resources: corev1.ResourceRequirements{Requests: quantities(
			"cpu", oneOf(d, "", "0", "50m", "100m", "250m", "500m", "750m"),
			"memory", oneOf(d, "", "", "64Mi", "300M", "512Mi", "1Gi"),
			"ephemeral-storage", oneOf(d, "", "", "", "", "", "", "1Gi", "6Gi"),
		)},
	}
}

// boundPod tolerates every taint, so that nothing evicts it. It may overfill its node.
func (d *dice) boundPod(name string, c drawnCluster) *corev1.Pod {
	pod := d.pod(name, c)
	pod.Spec.NodeName = oneOf(d, c.Nodes...).Name
	pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	pod.Spec.Affinity = d.podAffinities(8, 7, 12)
	prioritise(pod, drawnPriorities[oneOf(d, 0, 0, 0, 1, 2)], corev1.PreemptLowerPriority)
	if d.chance(4) {
		mountClaim(pod, "exclusive")
	}
	if d.chance(6) {
		pod.DeletionTimestamp = &metav1.Time{Time: time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)}
	}
	return pod
}

func (d *dice) probe(name string, c drawnCluster, mayPreempt bool) *corev1.Pod {
	pod := d.pod(name, c)
	spec := &pod.Spec
	if spec.Resources == nil && d.chance(22) {
		large := oneOf(d, []string{"cpu", "2"}, []string{"cpu", "3500m"}, []string{"cpu", "8"}, []string{"memory", "4Gi"}, []string{"memory", "16Gi"})
		spec.Containers[0].Resources.Requests[corev1.ResourceName(large[0])] = quantities(large...)[corev1.ResourceName(large[0])]
	}
	if d.chance(8) {
		spec.NodeSelector = oneOf(d, map[string]string{"disk": "ssd"}, map[string]string{corev1.LabelTopologyZone: "east"})
	}
	for i := 0; i < 3 && d.chance(35); i++ {
		spec.Tolerations = append(spec.Tolerations, oneOf(d,
			corev1.Toleration{Operator: corev1.TolerationOpExists},
			corev1.Toleration{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
			corev1.Toleration{Operator: corev1.TolerationOpExists, Key: oneOf(d, "dedicated", "broken", "spot", corev1.TaintNodeUnschedulable)},
			corev1.Toleration{Operator: corev1.TolerationOpEqual, Key: oneOf(d, "dedicated", "spot", "old"), Value: "x"},
		))
	}
	spec.Affinity = d.podAffinities(13, 18, 25)
	spec.Affinity.NodeAffinity = d.nodeAffinity(c)
	if d.chance(35) {
		first := d.below(len(drawnTopologies))
		for i := range oneOf(d, 1, 1, 2) {
			spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, d.spread(pod, drawnTopologies[(first+i)%len(drawnTopologies)]))
		}
	}
	if d.chance(12) {
		mountClaim(pod, drawnClaims[oneOf(d, 0, 1, 1, 2, 2, 3, 3, 4, 4, 4, 5, 6)])
	}
	switch {
	case mayPreempt:
		prioritise(pod, oneOf(d, drawnPriorities[1:]...), corev1.PreemptLowerPriority)
	case d.chance(10):
		prioritise(pod, drawnPriorities[2], corev1.PreemptNever)
	default:
		prioritise(pod, 0, corev1.PreemptLowerPriority)
	}
	return pod
}

func priorityClassName(value int32, policy corev1.PreemptionPolicy) string {
	return strings.ToLower(fmt.Sprintf("differential-%d-%s", value, policy))
}

func prioritise(pod *corev1.Pod, value int32, policy corev1.PreemptionPolicy) {
	pod.Spec.Priority, pod.Spec.PreemptionPolicy, pod.Spec.PriorityClassName = &value, &policy, priorityClassName(value, policy)
}

func mountClaim(pod *corev1.Pod, claim string) {
	source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}
	pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: source}}
}

func (d *dice) nodeAffinity(c drawnCluster) *corev1.NodeAffinity {
	affinity := &corev1.NodeAffinity{}
	if d.chance(20) {
		required := &corev1.NodeSelector{}
		for range oneOf(d, 1, 1, 2) {
			required.NodeSelectorTerms = append(required.NodeSelectorTerms, d.nodeTerm(c))
		}
		affinity.RequiredDuringSchedulingIgnoredDuringExecution = required
	}
	for i := 0; i < 3 && d.chance(25+20*i); i++ {
		affinity.PreferredDuringSchedulingIgnoredDuringExecution = append(affinity.PreferredDuringSchedulingIgnoredDuringExecution,
			corev1.PreferredSchedulingTerm{Weight: int32(1 + d.below(100)), Preference: d.nodeTerm(c)})
	}
	return affinity
}

func (d *dice) nodeTerm(c drawnCluster) (term corev1.NodeSelectorTerm) {
	type requirement = corev1.NodeSelectorRequirement
	inOrNot := oneOf(d, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn)
	if d.chance(20) {
		term.MatchFields = []requirement{{Key: metav1.ObjectNameField, Operator: inOrNot, Values: []string{oneOf(d, c.Nodes...).Name}}}
		return term
	}
	for range oneOf(d, 1, 1, 1, 2) {
		term.MatchExpressions = append(term.MatchExpressions, oneOf(d,
			requirement{Key: corev1.LabelTopologyZone, Operator: inOrNot, Values: []string{oneOf(d, drawnZones...), oneOf(d, drawnZones...)}},
			requirement{Key: "disk", Operator: oneOf(d, corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist)},
			requirement{Key: rackLabel, Operator: oneOf(d, corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt), Values: []string{oneOf(d, "2", "3")}},
		))
	}
	return term
}

var drawnTopologies = []string{corev1.LabelHostname, corev1.LabelTopologyZone, rackLabel}

// podAffinities takes the chance of each sort of term.
func (d *dice) podAffinities(affine, averse, preferred int) *corev1.Affinity {
	required := func(percent int) (terms []corev1.PodAffinityTerm) {
		for i := 0; i < 2 && d.chance(percent); i++ {
			terms = append(terms, d.podTerm())
		}
		return terms
	}
	weighted := func() (terms []corev1.WeightedPodAffinityTerm) {
		for _, term := range required(preferred) {
			terms = append(terms, corev1.WeightedPodAffinityTerm{Weight: int32(1 + d.below(100)), PodAffinityTerm: term})
		}
		return terms
	}
	return &corev1.Affinity{
		PodAffinity:     &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required(affine), PreferredDuringSchedulingIgnoredDuringExecution: weighted()},
		PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required(averse), PreferredDuringSchedulingIgnoredDuringExecution: weighted()},
	}
}

func (d *dice) podSelector(app string) *metav1.LabelSelector {
	switch n := d.below(40); {
	case n == 0:
		return &metav1.LabelSelector{}
	case n < 4:
		return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "app", Operator: metav1.LabelSelectorOpExists}}}
	case n < 10:
		op := oneOf(d, metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn)
		return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "app", Operator: op, Values: []string{app, oneOf(d, drawnApps...)}}}}
	}
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

func (d *dice) podTerm() corev1.PodAffinityTerm {
	term := corev1.PodAffinityTerm{TopologyKey: oneOf(d, drawnTopologies...), LabelSelector: d.podSelector(oneOf(d, drawnApps...))}
	if d.chance(15) {
		term.Namespaces = []string{d.namespace(), oneOf(d, drawnNamespaces...)}
	}
	if d.chance(20) {
		term.NamespaceSelector = &metav1.LabelSelector{MatchLabels: oneOf(d, nil, map[string]string{"team": "red"}, map[string]string{"team": "blue"})}
	}
	switch d.below(12) {
	case 0:
		term.MatchLabelKeys = []string{"version"}
	case 1:
		term.MismatchLabelKeys = []string{"version"}
	}
	return term
}

func (d *dice) spread(pod *corev1.Pod, key string) corev1.TopologySpreadConstraint {
	policies := []*corev1.NodeInclusionPolicy{nil, nil, ptr.To(corev1.NodeInclusionPolicyHonor), ptr.To(corev1.NodeInclusionPolicyIgnore)}
	constraint := corev1.TopologySpreadConstraint{
		TopologyKey: key, MaxSkew: oneOf[int32](d, 1, 1, 1, 2, 3), WhenUnsatisfiable: oneOf(d, corev1.DoNotSchedule, corev1.ScheduleAnyway),
		LabelSelector:      d.podSelector(oneOf(d, pod.Labels["app"], pod.Labels["app"], oneOf(d, drawnApps...))),
		NodeAffinityPolicy: oneOf(d, policies...), NodeTaintsPolicy: oneOf(d, policies...),
	}
	if constraint.WhenUnsatisfiable == corev1.DoNotSchedule && d.chance(25) {
		constraint.MinDomains = ptr.To(oneOf[int32](d, 2, 3, 5))
	}
	if d.chance(15) {
		constraint.MatchLabelKeys = []string{"version"}
	}
	return constraint
}

// asStored returns the pod with its label keys merged into its selectors, as the API server does.
func asStored(pod *corev1.Pod) *corev1.Pod {
	pod = pod.DeepCopy()
	merge := func(selector *metav1.LabelSelector, op metav1.LabelSelectorOperator, keys []string) {
		for _, key := range keys {
			if value, ok := pod.Labels[key]; ok {
				selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: op, Values: []string{value}})
			}
		}
	}
	affine, averse := pod.Spec.Affinity.PodAffinity, pod.Spec.Affinity.PodAntiAffinity
	terms := slices.Concat(affine.RequiredDuringSchedulingIgnoredDuringExecution, averse.RequiredDuringSchedulingIgnoredDuringExecution)
	for _, weighted := range slices.Concat(affine.PreferredDuringSchedulingIgnoredDuringExecution, averse.PreferredDuringSchedulingIgnoredDuringExecution) {
		terms = append(terms, weighted.PodAffinityTerm)
	}
	for _, term := range terms {
		merge(term.LabelSelector, metav1.LabelSelectorOpIn, term.MatchLabelKeys)
		merge(term.LabelSelector, metav1.LabelSelectorOpNotIn, term.MismatchLabelKeys)
	}
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		merge(constraint.LabelSelector, metav1.LabelSelectorOpIn, constraint.MatchLabelKeys)
	}
	pod.Status.Phase = corev1.PodPending
	return pod
}
