package shape

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/props/internal/draw"
)

func container(name string) corev1.Container { return corev1.Container{Name: name, Image: "app:1"} }

// plainSpec returns the spec of a pod with one container, "main".
func plainSpec() corev1.PodSpec {
	return corev1.PodSpec{Containers: []corev1.Container{container("main")}}
}

// A Feature is one way in which a pod differs from the plainest.
type Feature struct{ which, how draw.Die }

// Features draws up to four features.
func Features(t *rapid.T) []Feature {
	return draw.List(t, draw.Length{Most: 4, First: 75, Next: 60}, func(t *rapid.T) Feature { return Feature{draw.Roll(t), draw.Roll(t)} })
}

// Apply gives the workload's pods the features. Any may be repeated or combined.
func (w *Workload) Apply(features []Feature) {
	spec := &w.Template.Spec
	for _, f := range features {
		draw.Pick(f.which,
			func() { w.Request(corev1.ResourceCPU, draw.Pick(f.how, "500m", "1", "1", "2")) },
			func() { w.Request(corev1.ResourceCPU, draw.Pick(f.how, "100m", "500m", "1")) },
			func() { w.Request(corev1.ResourceMemory, draw.Pick(f.how, "1Gi", "2Gi")) },
			func() { w.SetGrace(draw.Pick(f.how, 10, 5, 1, 0, 45, 60)) },
			w.AddReadinessProbe,
			w.AddStartupProbe,
			func() {
				// Only a hook that runs a command takes as long as a script says.
				if w.SetPreStop(draw.Pick(f.how, 1, 5, 5, 5)); f.how.Chance(50) {
					spec.Containers[0].Lifecycle.PreStop = &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}}
				}
			},
			w.AddHelper,
			w.AddInit,
			w.AddSidecar,
			func() { spec.Tolerations = []corev1.Toleration{{Key: taintKey, Operator: corev1.TolerationOpExists}} },
			func() {
				spec.NodeSelector = map[string]string{corev1.LabelTopologyZone: draw.Pick(f.how, "zone-a", "zone-b")}
			},
			func() { spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}} },
			w.KeepApart,
			func() { w.spread(draw.Pick(f.how, corev1.DoNotSchedule, corev1.ScheduleAnyway)) },
			func() { w.Mount(LocalVolume(f.how)) },
		)()
	}
	// The API refuses a hook that sleeps for longer than the grace period.
	if hooks := spec.Containers[0].Lifecycle; hooks != nil && hooks.PreStop.Sleep != nil &&
		hooks.PreStop.Sleep.Seconds > ptr.Deref(spec.TerminationGracePeriodSeconds, 30) {
		spec.Containers[0].Lifecycle = nil
	}
}

func probe() *corev1.Probe {
	return &corev1.Probe{ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(80)}}, PeriodSeconds: 2}
}

func withContainer(list []corev1.Container, c corev1.Container) []corev1.Container {
	if slices.ContainsFunc(list, func(other corev1.Container) bool { return other.Name == c.Name }) {
		return list
	}
	return append(list, c)
}

// AddReadinessProbe gives the first container one.
func (w *Workload) AddReadinessProbe() { w.Template.Spec.Containers[0].ReadinessProbe = probe() }

// AddStartupProbe gives the first container one that waits for a minute.
func (w *Workload) AddStartupProbe() {
	main := &w.Template.Spec.Containers[0]
	main.StartupProbe = probe()
	main.StartupProbe.FailureThreshold = 30
}

// AddHelper adds the ordinary container "helper".
func (w *Workload) AddHelper() {
	w.Template.Spec.Containers = withContainer(w.Template.Spec.Containers, container("helper"))
}

// AddInit adds the init container "init".
func (w *Workload) AddInit() {
	w.Template.Spec.InitContainers = withContainer(w.Template.Spec.InitContainers, container("init"))
}

// AddSidecar adds the native sidecar "sidecar".
func (w *Workload) AddSidecar() {
	sidecar := container("sidecar")
	sidecar.RestartPolicy = ptr.To(corev1.ContainerRestartPolicyAlways)
	w.Template.Spec.InitContainers = withContainer(w.Template.Spec.InitContainers, sidecar)
}

// Request has the first container ask for a resource.
func (w *Workload) Request(name corev1.ResourceName, quantity string) {
	resources := &w.Template.Spec.Containers[0].Resources
	if resources.Requests == nil {
		resources.Requests = corev1.ResourceList{}
	}
	resources.Requests[name] = resource.MustParse(quantity)
}

// SetGrace sets the grace period.
func (w *Workload) SetGrace(seconds int) {
	w.Template.Spec.TerminationGracePeriodSeconds = ptr.To(int64(seconds))
}

// SetPreStop gives the first container a hook that sleeps.
func (w *Workload) SetPreStop(seconds int) {
	w.Template.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: int64(seconds)}}}
}

func (w *Workload) affinity() *corev1.Affinity {
	if w.Template.Spec.Affinity == nil {
		w.Template.Spec.Affinity = &corev1.Affinity{}
	}
	return w.Template.Spec.Affinity
}

// KeepApart lets a node have only one of the pods.
func (w *Workload) KeepApart() {
	w.affinity().PodAntiAffinity = &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{LabelSelector: w.selector(), TopologyKey: corev1.LabelHostname}},
	}
}

func (w *Workload) spread(otherwise corev1.UnsatisfiableConstraintAction) {
	w.Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{
		{MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: otherwise, LabelSelector: w.selector()},
	}
}

func nodeTerm(operator corev1.NodeSelectorOperator, node string) corev1.NodeSelectorTerm {
	return corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: operator, Values: []string{node}}}}
}

// Prefer draws the pods to a node for as long as it takes them.
func (w *Workload) Prefer(node string) {
	switch w.Kind {
	case DaemonSet:
	case Pod:
		w.Template.Spec.NodeName = node
	default:
		w.affinity().NodeAffinity = &corev1.NodeAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{Weight: 1, Preference: nodeTerm(corev1.NodeSelectorOpIn, node)}},
		}
	}
}

// Avoid keeps the pods off a node.
func (w *Workload) Avoid(node string) {
	w.affinity().NodeAffinity = &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{nodeTerm(corev1.NodeSelectorOpNotIn, node)}},
	}
}
