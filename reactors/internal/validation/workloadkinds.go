package validation

import (
	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

func workloadKinds(obj kinds.Object) checker {
	switch obj.(type) {
	case *appsv1.ReplicaSet:
		return replicaSetRules
	case *appsv1.Deployment:
		return deploymentRules
	case *appsv1.DaemonSet:
		return daemonSetRules
	case *policyv1.PodDisruptionBudget:
		return budgetRules
	}
	return nil
}

var replicaSetRules = &rules[*appsv1.ReplicaSet]{
	create: func(obj *appsv1.ReplicaSet) field.ErrorList { return replicaSet(&obj.Spec) },
	update: func(obj, old *appsv1.ReplicaSet) field.ErrorList {
		return append(replicaSet(&obj.Spec), apivalidation.ValidateImmutableField(obj.Spec.Selector, old.Spec.Selector, specPath.Child("selector"))...)
	},
}

var deploymentRules = &rules[*appsv1.Deployment]{
	create: func(obj *appsv1.Deployment) field.ErrorList { return deployment(&obj.Spec) },
	update: func(obj, old *appsv1.Deployment) field.ErrorList {
		return append(deployment(&obj.Spec), apivalidation.ValidateImmutableField(obj.Spec.Selector, old.Spec.Selector, specPath.Child("selector"))...)
	},
}

var daemonSetRules = &rules[*appsv1.DaemonSet]{
	create: func(obj *appsv1.DaemonSet) field.ErrorList { return daemonSet(&obj.Spec) },
	update: func(obj, old *appsv1.DaemonSet) field.ErrorList {
		return append(daemonSet(&obj.Spec), apivalidation.ValidateImmutableField(obj.Spec.Selector, old.Spec.Selector, specPath.Child("selector"))...)
	},
}

var budgetRules = &rules[*policyv1.PodDisruptionBudget]{
	create: func(obj *policyv1.PodDisruptionBudget) field.ErrorList { return budget(&obj.Spec) },
}
