package conformance

import (
	"cmp"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

type (
	nodeEdit func(*corev1.Node)
	podEdit  func(*corev1.Pod)
)

const (
	byHost = corev1.LabelHostname
	byZone = corev1.LabelTopologyZone
	oneGPU = "example.com/gpu"
)

func hostLabel(key, value string) nodeEdit { return func(n *corev1.Node) { n.Labels[key] = value } }

func hostRoom(pairs ...string) nodeEdit {
	return func(n *corev1.Node) { maps.Copy(n.Status.Allocatable, resources(pairs...)) } // the same map as its capacity
}

func hostTaint(key, value string, effect corev1.TaintEffect) nodeEdit {
	return func(n *corev1.Node) {
		n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: key, Value: value, Effect: effect})
	}
}

func hostCordon(n *corev1.Node) {
	n.Spec.Unschedulable = true
	hostTaint(corev1.TaintNodeUnschedulable, "", corev1.TaintEffectNoSchedule)(n)
}

func hostImage(mebibytes int64, names ...string) nodeEdit {
	return func(n *corev1.Node) {
		n.Status.Images = append(n.Status.Images, corev1.ContainerImage{Names: names, SizeBytes: mebibytes << 20})
	}
}

func podLabel(key, value string) podEdit { return func(p *corev1.Pod) { p.Labels[key] = value } }

func isApp(name string) podEdit { return podLabel("app", name) }

func livingIn(ns string) podEdit { return func(p *corev1.Pod) { p.Namespace = ns } }

func needs(pairs ...string) podEdit { return func(p *corev1.Pod) { asks(pairs...)(&p.Spec) } }

func runsImage(image string) podEdit {
	return func(p *corev1.Pod) { p.Spec.Containers[0].Image = image }
}

// extraContainer is the main container of a pod with the edits.
func extraContainer(p *corev1.Pod, edits []podEdit) corev1.Container {
	donor := newPod("", "", "")
	for _, edit := range edits {
		edit(donor)
	}
	donor.Spec.Containers[0].Name = fmt.Sprint("extra", len(p.Spec.Containers)+len(p.Spec.InitContainers))
	return donor.Spec.Containers[0]
}

func plusContainer(edits ...podEdit) podEdit {
	return func(p *corev1.Pod) { p.Spec.Containers = append(p.Spec.Containers, extraContainer(p, edits)) }
}

func plusInit(edits ...podEdit) podEdit {
	return func(p *corev1.Pod) { p.Spec.InitContainers = append(p.Spec.InitContainers, extraContainer(p, edits)) }
}

func plusSidecar(edits ...podEdit) podEdit {
	return plusInit(append(edits, func(p *corev1.Pod) { p.Spec.Containers[0].RestartPolicy = ptr.To(corev1.ContainerRestartPolicyAlways) })...)
}

func listensOn(ip string, port int32, protocol corev1.Protocol) podEdit {
	return func(p *corev1.Pod) {
		main := &p.Spec.Containers[0]
		main.Ports = append(main.Ports, corev1.ContainerPort{ContainerPort: port, HostPort: port, HostIP: ip, Protocol: protocol})
	}
}

func takesPort(port int32) podEdit { return listensOn("", port, "") }

func selecting(key, value string) podEdit {
	return func(p *corev1.Pod) { p.Spec.NodeSelector = map[string]string{key: value} }
}

func bearing(tolerations ...corev1.Toleration) podEdit {
	return func(p *corev1.Pod) { p.Spec.Tolerations = append(p.Spec.Tolerations, tolerations...) }
}

func bearingKey(key string) podEdit { return func(p *corev1.Pod) { tolerates(key)(&p.Spec) } }

// affinityOf gives a pod all three kinds of affinity, to be filled in.
func affinityOf(p *corev1.Pod) *corev1.Affinity {
	p.Spec.Affinity = cmp.Or(p.Spec.Affinity, &corev1.Affinity{
		NodeAffinity: &corev1.NodeAffinity{}, PodAffinity: &corev1.PodAffinity{}, PodAntiAffinity: &corev1.PodAntiAffinity{},
	})
	return p.Spec.Affinity
}

func labelTerm(key string, op corev1.NodeSelectorOperator, values ...string) corev1.NodeSelectorTerm {
	return corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: op, Values: values}}}
}

func bothTerms(a, b corev1.NodeSelectorTerm) corev1.NodeSelectorTerm {
	return corev1.NodeSelectorTerm{MatchExpressions: append(a.MatchExpressions, b.MatchExpressions...), MatchFields: append(a.MatchFields, b.MatchFields...)}
}

func onlyOn(terms ...corev1.NodeSelectorTerm) podEdit {
	return func(p *corev1.Pod) {
		affinityOf(p).NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: terms}
	}
}

func amongRoles(roles ...string) podEdit { return onlyOn(role(corev1.NodeSelectorOpIn, roles...)) }

func leaning(weight int32, roles ...string) podEdit {
	return func(p *corev1.Pod) {
		terms := &affinityOf(p).NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution
		*terms = append(*terms, corev1.PreferredSchedulingTerm{Weight: weight, Preference: role(corev1.NodeSelectorOpIn, roles...)})
	}
}

type termEdit func(*corev1.PodAffinityTerm)

func appTerm(appName, key string, edits []termEdit) corev1.PodAffinityTerm {
	term := corev1.PodAffinityTerm{TopologyKey: key, LabelSelector: &metav1.LabelSelector{MatchLabels: app(appName)}}
	for _, edit := range edits {
		edit(&term)
	}
	return term
}

func nearApp(appName, key string, edits ...termEdit) podEdit {
	return func(p *corev1.Pod) {
		terms := &affinityOf(p).PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		*terms = append(*terms, appTerm(appName, key, edits))
	}
}

func awayFromApp(appName, key string, edits ...termEdit) podEdit {
	return func(p *corev1.Pod) {
		terms := &affinityOf(p).PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		*terms = append(*terms, appTerm(appName, key, edits))
	}
}

// drawnTo is a preferred affinity, or with a negative weight a preferred anti-affinity.
func drawnTo(appName, key string, weight int32) podEdit {
	return func(p *corev1.Pod) {
		terms := &affinityOf(p).PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution
		if weight < 0 {
			terms = &affinityOf(p).PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution
		}
		*terms = append(*terms, corev1.WeightedPodAffinityTerm{Weight: max(weight, -weight), PodAffinityTerm: appTerm(appName, key, nil)})
	}
}

type spreadEdit func(*corev1.TopologySpreadConstraint)

// spreadOver spreads the app "web", and makes the pod one of it.
func spreadOver(key string, maxSkew int32, edits ...spreadEdit) podEdit {
	return func(p *corev1.Pod) {
		c := corev1.TopologySpreadConstraint{
			TopologyKey: key, MaxSkew: maxSkew, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: &metav1.LabelSelector{MatchLabels: app("web")},
		}
		for _, edit := range edits {
			edit(&c)
		}
		p.Labels["app"], p.Spec.TopologySpreadConstraints = "web", append(p.Spec.TopologySpreadConstraints, c)
	}
}

func scheduleAnyway(c *corev1.TopologySpreadConstraint) { c.WhenUnsatisfiable = corev1.ScheduleAnyway }

func mounting(claim string) podEdit {
	return func(p *corev1.Pod) {
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}
		p.Spec.Volumes = append(p.Spec.Volumes, corev1.Volume{Name: claim, VolumeSource: source})
	}
}
