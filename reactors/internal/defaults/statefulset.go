package defaults

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var statefulSetRules = &rules[*appsv1.StatefulSet]{
	defaults: func(sts *appsv1.StatefulSet) {
		spec := &sts.Spec
		pointTo(&spec.Replicas, 1)
		pointTo(&spec.RevisionHistoryLimit, 10)
		set(&spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement)
		statefulSetStrategy(&spec.UpdateStrategy)
		pointTo(&spec.PersistentVolumeClaimRetentionPolicy, appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
		set(&spec.PersistentVolumeClaimRetentionPolicy.WhenDeleted, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
		set(&spec.PersistentVolumeClaimRetentionPolicy.WhenScaled, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
		podSpec(&spec.Template.Spec)
		for i := range spec.VolumeClaimTemplates {
			claim := &spec.VolumeClaimTemplates[i]
			claim.TypeMeta = metav1.TypeMeta{} // it is not stored
			claimSpec(&claim.Spec)
			set(&claim.Status.Phase, corev1.ClaimPending)
		}
	},
}

// statefulSetStrategy gives no parameters to a strategy that names its type and has none.
func statefulSetStrategy(strategy *appsv1.StatefulSetUpdateStrategy) {
	if strategy.Type == "" {
		strategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
		pointTo(&strategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	}
	if rolling := strategy.RollingUpdate; rolling != nil {
		pointTo(&rolling.Partition, 0)
		rolling.MaxUnavailable = nil // its feature gate is off
	}
}
