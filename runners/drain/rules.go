package drain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// when returns a rule that has one verdict, for the pods of which is is true.
func when(name string, is func(*corev1.Pod) bool, v Verdict) Rule {
	return Rule{Name: name, Decide: func(f Facts) Verdict {
		if is(f.Pod) {
			return v
		}
		return Verdict{}
	}}
}

// only narrows a rule, and its lookups, to some pods.
func only(is func(*corev1.Pod) bool, rule Rule) Rule {
	return Rule{
		Name: rule.Name,
		Needs: func(pod *corev1.Pod) Lookup {
			if rule.Needs == nil || !is(pod) {
				return 0
			}
			return rule.Needs(pod)
		},
		Decide: func(f Facts) Verdict {
			if !is(f.Pod) {
				return Verdict{}
			}
			return rule.Decide(f)
		},
	}
}

// ownerRule returns a rule that blocks if the controller could not be looked up, and else decides.
func ownerRule(name string, decide func(Facts, *metav1.OwnerReference) Verdict) Rule {
	return Rule{Name: name, Needs: func(*corev1.Pod) Lookup { return LookupOwner }, Decide: func(f Facts) Verdict {
		switch owner := metav1.GetControllerOfNoCopy(f.Pod); {
		case owner == nil:
			return Verdict{}
		case f.OwnerErr != nil:
			return verdict(Block, ReasonLookupFailed, fmt.Sprintf("its %s %s could not be looked up: %v", owner.Kind, owner.Name, f.OwnerErr))
		default:
			return decide(f, owner)
		}
	}}
}

// budgetRule returns a rule that blocks if the budgets could not be listed, and else decides.
func budgetRule(name string, decide func(Facts) Verdict) Rule {
	return Rule{Name: name, Needs: func(*corev1.Pod) Lookup { return LookupBudgets }, Decide: func(f Facts) Verdict {
		if f.BudgetsErr != nil {
			return verdict(Block, ReasonLookupFailed, fmt.Sprintf("its budgets could not be listed: %v", f.BudgetsErr))
		}
		return decide(f)
	}}
}

// Mirror skips the mirror of a static pod, which no eviction would stop.
func Mirror() Rule {
	return when("Mirror", func(pod *corev1.Pod) bool {
		_, ok := pod.Annotations[corev1.MirrorPodAnnotationKey]
		return ok
	}, verdict(Skip, ReasonMirror, "it mirrors a static pod"))
}

// Finished gives the action to a pod that has Succeeded or Failed.
func Finished(action Action) Rule {
	return when("Finished", finished, verdict(action, ReasonFinished, "it has finished"))
}

// DaemonSet gives the action to an unfinished pod of a DaemonSet that exists. It blocks
// if the lookup failed.
func DaemonSet(action Action) Rule {
	return only(liveDaemon, ownerRule("DaemonSet", func(f Facts, owner *metav1.OwnerReference) Verdict {
		if f.OwnerMissing {
			return Verdict{}
		}
		return verdict(action, ReasonDaemonSet, "it belongs to DaemonSet "+owner.Name)
	}))
}

// Unreplicated blocks a pod that has no controller.
func Unreplicated() Rule {
	return when("Unreplicated", func(pod *corev1.Pod) bool { return metav1.GetControllerOfNoCopy(pod) == nil },
		verdict(Block, ReasonUnreplicated, "it has no controller, so nothing would replace it"))
}

// OwnerMissing blocks a pod whose controller does not exist. It also blocks if the
// lookup failed, but with [ReasonLookupFailed].
func OwnerMissing() Rule {
	return ownerRule("OwnerMissing", func(f Facts, owner *metav1.OwnerReference) Verdict {
		if !f.OwnerMissing {
			return Verdict{}
		}
		return verdict(Block, ReasonOwnerMissing, fmt.Sprintf("its %s %s does not exist, so nothing would replace it", owner.Kind, owner.Name))
	})
}

// MinReplicas blocks a pod of a ReplicationController or ReplicaSet that wants fewer than n.
func MinReplicas(n int) Rule {
	counted := func(pod *corev1.Pod) bool {
		kind := builtInOwner(pod)
		return n > 0 && (kind == "ReplicationController" || kind == "ReplicaSet")
	}
	return only(counted, ownerRule("MinReplicas", func(f Facts, owner *metav1.OwnerReference) Verdict {
		if f.Replicas == nil || int(*f.Replicas) >= n {
			return Verdict{}
		}
		return verdict(Block, ReasonMinReplicas, fmt.Sprintf("its %s %s wants %d replicas, and the minimum is %d", owner.Kind, owner.Name, *f.Replicas, n))
	}))
}

// KubeSystem blocks a pod in kube-system that has no budget, until it is older than
// age. With an age of zero or less it does so for ever.
func KubeSystem(age time.Duration) Rule {
	system := func(pod *corev1.Pod) bool { return pod.Namespace == metav1.NamespaceSystem }
	return only(system, budgetRule("KubeSystem", func(f Facts) Verdict {
		created := f.Pod.CreationTimestamp
		if len(f.Budgets) > 0 || age > 0 && !created.IsZero() && f.Now.Sub(created.Time) > age {
			return Verdict{}
		}
		return verdict(Block, ReasonKubeSystem, "it is in kube-system and has no budget")
	}))
}

// EmptyDir blocks a pod that has an emptyDir volume, as kubectl does.
func EmptyDir() Rule {
	return Rule{Name: "EmptyDir", Decide: func(f Facts) Verdict {
		for i := range f.Pod.Spec.Volumes {
			if volume := &f.Pod.Spec.Volumes[i]; volume.EmptyDir != nil {
				return verdict(Block, ReasonLocalStorage, fmt.Sprintf("the data in its emptyDir volume %s would be lost", volume.Name))
			}
		}
		return Verdict{}
	}}
}

// LocalStorage blocks a pod that has a hostPath volume or an emptyDir on disk, as
// cluster-autoscaler does. It leaves out the volumes that are named in the pod's annotation
// cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes.
func LocalStorage() Rule {
	return Rule{Name: "LocalStorage", Decide: func(f Facts) Verdict {
		safe := strings.Split(f.Pod.Annotations[safeToEvict+"-local-volumes"], ",")
		for i := range f.Pod.Spec.Volumes {
			volume := &f.Pod.Spec.Volumes[i]
			local := volume.HostPath != nil || volume.EmptyDir != nil && volume.EmptyDir.Medium != corev1.StorageMediumMemory
			if local && !slices.Contains(safe, volume.Name) {
				return verdict(Block, ReasonLocalStorage, fmt.Sprintf("the data in its local volume %s would be left behind", volume.Name))
			}
		}
		return Verdict{}
	}}
}

// Budgets blocks a pod whose budget allows no disruption at present. Without it a drain
// waits for the budget, and so it does with it once under way, when its own evictions
// may be the cause.
func Budgets() Rule {
	return budgetRule("Budgets", func(f Facts) Verdict {
		for _, budget := range f.Budgets {
			if budget != nil && budget.Status.DisruptionsAllowed < 1 {
				return verdict(Block, ReasonBudget, describeSpent(budget))
			}
		}
		return Verdict{}
	})
}

// Overdue skips a pod that is still terminating more than d after its grace period ended,
// as those of a lost node are. It may still be running.
func Overdue(d time.Duration) Rule {
	return overdue(func(*corev1.Pod) time.Duration { return d })
}

func overdue(limit func(*corev1.Pod) time.Duration) Rule {
	return Rule{Name: "Overdue", Decide: func(f Facts) Verdict {
		if due := f.Pod.DeletionTimestamp; due.IsZero() || f.Now.Sub(due.Time) <= limit(f.Pod) {
			return Verdict{}
		}
		return verdict(Skip, ReasonOverdue, "it is still terminating, long after its grace period")
	}}
}

// Unselected skips the pods that the selector does not pick. Nil picks them all.
func Unselected(selector labels.Selector) Rule {
	return when("Unselected", func(pod *corev1.Pod) bool { return selector != nil && !selector.Matches(labels.Set(pod.Labels)) },
		verdict(Skip, ReasonUnselected, "the pod selector does not pick it"))
}

// Annotated gives the action to a pod that has the annotation. Wait lasts only until the
// pod has finished. The rule's name is "key=value".
func Annotated(key, value string, action Action) Rule {
	name := key + "=" + value
	return when(name, func(pod *corev1.Pod) bool {
		found, ok := pod.Annotations[key]
		return ok && found == value && (action != Wait || !finished(pod))
	}, verdict(action, ReasonAnnotation, "it has the annotation "+name))
}

// ClusterAPILabel follows cluster-api's label cluster.x-k8s.io/drain. It skips a pod that
// says "skip", and waits for one that says "wait-completed" until it has finished.
func ClusterAPILabel() Rule {
	const key = "cluster.x-k8s.io/drain"
	return Rule{Name: "ClusterAPILabel", Decide: func(f Facts) Verdict {
		switch value := f.Pod.Labels[key]; {
		case strings.EqualFold(value, "skip"):
			return verdict(Skip, ReasonLabel, "it has the label "+key+"="+value)
		case strings.EqualFold(value, "wait-completed") && !finished(f.Pod):
			return verdict(Wait, ReasonLabel, "it has the label "+key+"="+value+", and has not finished")
		}
		return Verdict{}
	}}
}

// DeleteAll evicts every pod that reaches it, so no later rule is asked. Budgets still hold.
func DeleteAll() Rule {
	return when("DeleteAll", func(*corev1.Pod) bool { return true }, verdict(Evict, ReasonDeleteAll, "every pod is to go"))
}
