package drain

import (
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// Default returns the policy of "kubectl drain --ignore-daemonsets".
func Default() Policy { return Kubectl(KubectlFlags{IgnoreDaemonSets: true}) }

// KubectlFlags are those of "kubectl drain". The zero value is its default, under which
// a DaemonSet's pod blocks.
type KubectlFlags struct {
	// IgnoreDaemonSets skips the pods of DaemonSets.
	IgnoreDaemonSets bool
	// Force evicts pods that have no controller, or whose DaemonSet is missing. Budgets still hold.
	Force bool
	// DeleteEmptyDirData evicts pods with emptyDir volumes.
	DeleteEmptyDirData bool
	// PodSelector, if set, skips the pods that it does not pick.
	PodSelector labels.Selector
	// SkipWaitForDeleteTimeout, if positive, skips pods that are overdue by more than so many whole seconds.
	SkipWaitForDeleteTimeout time.Duration
}

// Kubectl returns the policy of "kubectl drain". Its rules, less those that the flags
// remove, are [Unselected], [Overdue], [DaemonSet], [OwnerMissing] for a DaemonSet's pod,
// [Mirror], [Finished], [EmptyDir] and [Unreplicated].
func Kubectl(flags KubectlFlags) Policy {
	var rules []Rule
	if flags.PodSelector != nil {
		rules = append(rules, Unselected(flags.PodSelector))
	}
	if d := flags.SkipWaitForDeleteTimeout; d > 0 {
		rules = append(rules, Overdue(max(d, d.Truncate(time.Second)+time.Second-1)))
	}
	daemons := Block
	if flags.IgnoreDaemonSets {
		daemons = Skip
	}
	rules = append(rules, DaemonSet(daemons))
	if !flags.Force {
		rules = append(rules, only(liveDaemon, OwnerMissing()))
	}
	rules = append(rules, Mirror(), Finished(Evict))
	if !flags.DeleteEmptyDirData {
		rules = append(rules, EmptyDir())
	}
	if !flags.Force {
		rules = append(rules, Unreplicated())
	}
	return Policy{Rules: rules}
}

const (
	autoscalerPrefix = "cluster-autoscaler.kubernetes.io/"
	safeToEvict      = autoscalerPrefix + "safe-to-evict"
)

// AutoscalerFlags are those of cluster-autoscaler. The zero value is its default.
type AutoscalerFlags struct {
	// MinReplicaCount is --min-replica-count.
	MinReplicaCount int
	// AllowSystemPods is --skip-nodes-with-system-pods=false.
	AllowSystemPods bool
	// AllowLocalStorage is --skip-nodes-with-local-storage=false.
	AllowLocalStorage bool
	// AllowCustomControllers is --skip-nodes-with-custom-controller-pods=false. As in
	// cluster-autoscaler, no owner is then looked up, so MinReplicaCount has no effect.
	AllowCustomControllers bool
}

// ClusterAutoscaler returns the policy of cluster-autoscaler's scale-down. Its rules, less
// those that the flags remove, are:
//
//   - [Mirror]
//   - "Overdue", after a second grace period and 30 s
//   - [OwnerMissing] and [MinReplicas]
//   - "DaemonSet", which evicts at best effort unless the annotation enable-ds-eviction is "false"
//   - [Annotated], which evicts if safe-to-evict is "true"
//   - [Finished]
//   - [Annotated], which waits if safe-to-evict is "on-completion"
//   - [Unreplicated] and "CustomController"
//   - [KubeSystem], for an hour
//   - [Annotated], which blocks if safe-to-evict is "false"
//   - [LocalStorage]
//   - [Budgets]
//
// A budget that allows some disruption blocks none of a node's pods, however many it
// covers: they leave in turn. To evict by priority, set Tier to [ByPriority].
func ClusterAutoscaler(flags AutoscalerFlags) Policy {
	rules := []Rule{Mirror(), overdue(func(pod *corev1.Pod) time.Duration {
		grace := ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
		return time.Duration(min(grace, math.MaxInt32)+30) * time.Second
	})}
	if !flags.AllowCustomControllers {
		rules = append(rules, OwnerMissing(), MinReplicas(flags.MinReplicaCount))
	}
	rules = append(rules, Rule{Name: "DaemonSet", Decide: autoscalerDaemon}, Annotated(safeToEvict, "true", Evict),
		Finished(Evict), Annotated(safeToEvict, "on-completion", Wait), Unreplicated())
	if !flags.AllowCustomControllers {
		rules = append(rules, when("CustomController", func(pod *corev1.Pod) bool {
			return metav1.GetControllerOfNoCopy(pod) != nil && builtInOwner(pod) == ""
		}, verdict(Block, ReasonUnreplicated, "its controller is of a custom kind, which may not replace it")))
	}
	if !flags.AllowSystemPods {
		rules = append(rules, KubeSystem(time.Hour))
	}
	rules = append(rules, Annotated(safeToEvict, "false", Block))
	if !flags.AllowLocalStorage {
		rules = append(rules, LocalStorage())
	}
	return Policy{Rules: append(rules, Budgets())}
}

func autoscalerDaemon(f Facts) Verdict {
	const optOut = autoscalerPrefix + "enable-ds-eviction"
	switch {
	case originOf(f.Pod).kind != "DaemonSet" && f.Pod.Annotations[autoscalerPrefix+"daemonset-pod"] != "true":
		return Verdict{}
	case f.Pod.Annotations[optOut] == "false":
		return verdict(Skip, ReasonDaemonSet, "it is a daemon, and has the annotation "+optOut+"=false")
	}
	return Verdict{Action: Evict, Reason: ReasonDaemonSet, Message: "it is a daemon, so its eviction is best effort", BestEffort: true}
}

// ByPriority is a [Policy.Tier] that evicts pods of lower priority first.
func ByPriority(pod *corev1.Pod) int {
	if pod == nil {
		return 0
	}
	return int(ptr.Deref(pod.Spec.Priority, 0))
}

// Karpenter returns the policy of Karpenter's node termination. Its rules are:
//
//   - [Mirror], and "NodeOwned", which skips a pod that a Node owns
//   - [Finished], which skips
//   - "Tolerates", which skips a pod that tolerates the taint karpenter.sh/disrupted
//   - [Overdue], after a minute
//   - "DoNotDisrupt", which waits while karpenter.sh/do-not-disrupt is "true", or a duration
//     that has yet to pass since the pod started
//
// Its tiers are ordinary pods, ordinary daemons, critical pods and critical daemons.
// A drain cordons and does not taint, so a daemon's replacement comes back, and is skipped.
func Karpenter() Policy {
	const taint = "karpenter.sh/disrupted"
	return Policy{Tier: karpenterTier, Rules: []Rule{
		Mirror(),
		when("NodeOwned", func(pod *corev1.Pod) bool { return ownedBy(pod, "v1", "Node") }, verdict(Skip, ReasonMirror, "its node owns it")),
		Finished(Skip),
		when("Tolerates", func(pod *corev1.Pod) bool { return tolerates(pod, taint) }, verdict(Skip, ReasonTolerates, "it tolerates the taint "+taint)),
		Overdue(time.Minute),
		{Name: "DoNotDisrupt", Decide: doNotDisrupt},
	}}
}

func doNotDisrupt(f Facts) Verdict {
	const key = "karpenter.sh/do-not-disrupt"
	value, started := f.Pod.Annotations[key], f.Pod.Status.StartTime
	if d, _ := time.ParseDuration(value); value == "true" || d > 0 && (started == nil || f.Now.Sub(started.Time) < d) {
		return verdict(Wait, ReasonAnnotation, "it has the annotation "+key+"="+value)
	}
	return Verdict{}
}

func karpenterTier(pod *corev1.Pod) (tier int) {
	if pod == nil {
		return 0
	}
	if class := pod.Spec.PriorityClassName; class == "system-cluster-critical" || class == "system-node-critical" {
		tier += 2
	}
	if ownedBy(pod, "apps/v1", "DaemonSet") {
		tier++
	}
	return tier
}

func ownedBy(pod *corev1.Pod, version, kind string) bool {
	return slices.ContainsFunc(pod.OwnerReferences, func(o metav1.OwnerReference) bool { return o.APIVersion == version && o.Kind == kind })
}
