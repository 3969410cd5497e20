package validation

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var replicaSetRules = &rules[*appsv1.ReplicaSet]{
	create: func(rs *appsv1.ReplicaSet) field.ErrorList {
		return append(replicaNumbers(rs.Spec.Replicas, rs.Spec.MinReadySeconds), replicaSetPods(podSet{rs.Spec.Selector, &rs.Spec.Template})...)
	},
	update: func(rs, old *appsv1.ReplicaSet) field.ErrorList {
		return append(replicaNumbers(rs.Spec.Replicas, rs.Spec.MinReadySeconds),
			podSet{rs.Spec.Selector, &rs.Spec.Template}.checkChange(podSet{old.Spec.Selector, &old.Spec.Template}, replicaSetPods)...)
	},
	status: func(rs, _ *appsv1.ReplicaSet) field.ErrorList {
		s := &rs.Status
		return readyCounts(s.ObservedGeneration, s.Replicas, statusCount{"fullyLabeledReplicas", s.FullyLabeledReplicas}, s.ReadyReplicas, s.AvailableReplicas)
	},
	warnings: workloadWarnings(workloadTemplatePath, func(rs *appsv1.ReplicaSet) *corev1.PodTemplateSpec { return &rs.Spec.Template }),
}

var replicationControllerRules = &rules[*corev1.ReplicationController]{
	create: func(rc *corev1.ReplicationController) field.ErrorList {
		spec := &rc.Spec
		errs := replicaNumbers(spec.Replicas, spec.MinReadySeconds)
		if len(spec.Selector) == 0 {
			errs = append(errs, field.Required(workloadSelectorPath, ""))
		}
		if spec.Template == nil {
			return append(errs, field.Required(workloadTemplatePath, ""))
		}
		return slices.Concat(errs, selectsTemplate(labels.SelectorFromValidatedSet(spec.Selector), spec.Template),
			longRunningTemplate(spec.Template, "ReplicationController"))
	},
	status: func(rc, _ *corev1.ReplicationController) field.ErrorList {
		s := &rc.Status
		return readyCounts(s.ObservedGeneration, s.Replicas, statusCount{"fullyLabeledReplicas", s.FullyLabeledReplicas}, s.ReadyReplicas, s.AvailableReplicas)
	},
	warnings: workloadWarnings(workloadTemplatePath, func(rc *corev1.ReplicationController) *corev1.PodTemplateSpec {
		return cmp.Or(rc.Spec.Template, &corev1.PodTemplateSpec{}) // a fixture may have none
	}),
}

func replicaNumbers(replicas *int32, minReadySeconds int32) field.ErrorList {
	return append(notNegativeIfSet(replicas, specPath, "replicas"), notNegative(minReadySeconds, specPath, "minReadySeconds")...)
}

// replicaSetPods serves Deployments too: the real server's messages mix the two kinds up.
func replicaSetPods(s podSet) field.ErrorList {
	return s.checkReplicated("deployment", "invalid label selector", "ReplicaSet")
}

// readyCounts checks the status of a kind that has one other count besides these.
func readyCounts(observedGeneration int64, replicas int32, other statusCount, ready, available int32) field.ErrorList {
	availableCount, readyCount := statusCount{"availableReplicas", available}, statusCount{"readyReplicas", ready}
	return append(replicaCounts(observedGeneration, replicas, other, readyCount, availableCount), partsOf(readyCount, availableCount)...)
}
