package validation

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var deploymentRules = &rules[*appsv1.Deployment]{
	create: func(d *appsv1.Deployment) field.ErrorList {
		return append(replicaSetPods(podSet{d.Spec.Selector, &d.Spec.Template}), deploymentRollout(&d.Spec)...)
	},
	update: func(d, old *appsv1.Deployment) field.ErrorList {
		return append(podSet{d.Spec.Selector, &d.Spec.Template}.checkChange(podSet{old.Spec.Selector, &old.Spec.Template}, replicaSetPods),
			deploymentRollout(&d.Spec)...)
	},
	status: func(d, old *appsv1.Deployment) field.ErrorList {
		s := &d.Status
		return slices.Concat(
			readyCounts(s.ObservedGeneration, s.Replicas, statusCount{"updatedReplicas", s.UpdatedReplicas}, s.ReadyReplicas, s.AvailableReplicas),
			notNegative(s.UnavailableReplicas, workloadStatusPath, "unavailableReplicas"), collisionCount(s.CollisionCount, old.Status.CollisionCount))
	},
	warnings: workloadWarnings(workloadTemplatePath, func(d *appsv1.Deployment) *corev1.PodTemplateSpec { return &d.Spec.Template }),
}

func deploymentRollout(spec *appsv1.DeploymentSpec) field.ErrorList {
	errs := slices.Concat(replicaNumbers(spec.Replicas, spec.MinReadySeconds), deploymentStrategy(&spec.Strategy),
		notNegativeIfSet(spec.RevisionHistoryLimit, specPath, "revisionHistoryLimit"),
		notNegativeIfSet(spec.ProgressDeadlineSeconds, specPath, "progressDeadlineSeconds"))
	if *spec.ProgressDeadlineSeconds <= spec.MinReadySeconds {
		errs = append(errs, field.Invalid(specPath.Child("progressDeadlineSeconds"), *spec.ProgressDeadlineSeconds, "must be greater than minReadySeconds"))
	}
	return errs
}

func deploymentStrategy(strategy *appsv1.DeploymentStrategy) (errs field.ErrorList) {
	path, rolling := specPath.Child("strategy", "rollingUpdate"), strategy.RollingUpdate
	switch strategy.Type {
	case appsv1.RollingUpdateDeploymentStrategyType:
		errs = append(podShare(rolling.MaxUnavailable, path.Child("maxUnavailable")), podAmount(rolling.MaxSurge, path.Child("maxSurge"))...)
		if amountNumber(rolling.MaxUnavailable) == 0 && amountNumber(rolling.MaxSurge) == 0 {
			errs = append(errs, field.Invalid(path.Child("maxUnavailable"), rolling.MaxUnavailable, "may not be 0 when `maxSurge` is 0"))
		}
	case appsv1.RecreateDeploymentStrategyType:
		if rolling != nil {
			errs = append(errs, field.Forbidden(path, "may not be specified when strategy `type` is 'Recreate'"))
		}
	default:
		errs = append(errs, field.NotSupported(specPath.Child("strategy"), internalJSON(strategy), []string{"Recreate", "RollingUpdate"}))
	}
	return errs
}
