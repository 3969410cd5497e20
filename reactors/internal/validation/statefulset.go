package validation

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

var statefulSetRules = &rules[*appsv1.StatefulSet]{
	create: func(sts *appsv1.StatefulSet) field.ErrorList {
		errs := statefulSetSpec(&sts.Spec)
		for i := range sts.Spec.VolumeClaimTemplates {
			errs = append(errs, claimSpec(&sts.Spec.VolumeClaimTemplates[i].Spec, specPath.Child("volumeClaimTemplates").Index(i).Child("spec"))...)
		}
		if name := sts.Spec.ServiceName; name != "" {
			errs = append(errs, wellFormed(name, specPath.Child("serviceName"), utilvalidation.IsDNS1123Label)...)
		}
		return errs
	},
	update: func(sts, old *appsv1.StatefulSet) field.ErrorList {
		errs := statefulSetSpec(&sts.Spec)
		if a, b := &sts.Spec, &old.Spec; a.ServiceName != b.ServiceName || a.PodManagementPolicy != b.PodManagementPolicy ||
			!kinds.Equal(a.Selector, b.Selector) || !kinds.Equal(a.VolumeClaimTemplates, b.VolumeClaimTemplates) {
			errs = append(errs, field.Forbidden(specPath, "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', "+
				"'updateStrategy', 'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden"))
		}
		return errs
	},
	status: func(sts, old *appsv1.StatefulSet) field.ErrorList {
		s := &sts.Status
		available := statusCount{"availableReplicas", s.AvailableReplicas}
		return slices.Concat(replicaCounts(s.ObservedGeneration, s.Replicas, statusCount{"readyReplicas", s.ReadyReplicas},
			statusCount{"currentReplicas", s.CurrentReplicas}, statusCount{"updatedReplicas", s.UpdatedReplicas}, available),
			partsOf(statusCount{"status.readyReplicas", s.ReadyReplicas}, available), collisionCount(s.CollisionCount, old.Status.CollisionCount))
	},
	warnings: func(sts, old *appsv1.StatefulSet) []string {
		warnings := workloadWarnings(workloadTemplatePath, func(sts *appsv1.StatefulSet) *corev1.PodTemplateSpec { return &sts.Spec.Template })(sts, old)
		for i := range sts.Spec.VolumeClaimTemplates {
			path := specPath.Child("volumeClaimTemplates").Index(i)
			if old != nil {
				path = path.Child("Spec") // as the real server has it
			}
			for _, warning := range fractionalClaimWarnings(&sts.Spec.VolumeClaimTemplates[i].Spec) {
				warnings = append(warnings, strings.Replace(warning, specPath.String(), path.String(), 1))
			}
		}
		if ptr.Deref(sts.Spec.RevisionHistoryLimit, 0) < 0 {
			warnings = append(warnings, "spec.revisionHistoryLimit: a negative value retains all historical revisions; a value >= 0 is recommended")
		}
		return warnings
	},
}

func statefulSetSpec(spec *appsv1.StatefulSetSpec) (errs field.ErrorList) {
	if policy := spec.PodManagementPolicy; policy != appsv1.OrderedReadyPodManagement && policy != appsv1.ParallelPodManagement {
		errs = append(errs, field.Invalid(specPath.Child("podManagementPolicy"), policy, "must be 'OrderedReady' or 'Parallel'"))
	}
	retention, path := spec.PersistentVolumeClaimRetentionPolicy, specPath.Child("persistentVolumeClaimRetentionPolicy")
	policies := []appsv1.PersistentVolumeClaimRetentionPolicyType{appsv1.RetainPersistentVolumeClaimRetentionPolicyType, appsv1.DeletePersistentVolumeClaimRetentionPolicyType}
	errs = slices.Concat(errs, statefulSetStrategy(&spec.UpdateStrategy),
		supportedValue(retention.WhenDeleted, path.Child("whenDeleted"), policies...),
		supportedValue(retention.WhenScaled, path.Child("whenScaled"), policies...),
		replicaNumbers(spec.Replicas, spec.MinReadySeconds))
	if spec.Ordinals != nil {
		errs = append(errs, notNegative(spec.Ordinals.Start, specPath.Child("ordinals"), "start")...)
	}
	return append(errs, podSet{spec.Selector, templateWithClaims(spec)}.checkReplicated("statefulset", "", "StatefulSet")...)
}

func statefulSetStrategy(strategy *appsv1.StatefulSetUpdateStrategy) field.ErrorList {
	path, rolling := specPath.Child("updateStrategy"), strategy.RollingUpdate
	switch {
	case strategy.Type != appsv1.RollingUpdateStatefulSetStrategyType && strategy.Type != appsv1.OnDeleteStatefulSetStrategyType:
		return field.ErrorList{field.Invalid(path, internalJSON(strategy), "must be 'RollingUpdate' or 'OnDelete'")}
	case rolling == nil:
		return nil
	case strategy.Type == appsv1.OnDeleteStatefulSetStrategyType:
		return field.ErrorList{field.Invalid(path.Child("rollingUpdate"), internalJSON(rolling), "only allowed for updateStrategy 'RollingUpdate'")}
	}
	return notNegativeIfSet(rolling.Partition, path.Child("rollingUpdate"), "partition")
}

// templateWithClaims returns the template as the controller will use it: each claim is a
// volume that replaces any of the same name, and the host name is not the template's to give.
func templateWithClaims(spec *appsv1.StatefulSetSpec) *corev1.PodTemplateSpec {
	template, claims := spec.Template, sets.New[string]()
	template.Spec.Hostname, template.Spec.Subdomain, template.Spec.Volumes = "", "", nil
	for i := range spec.VolumeClaimTemplates {
		if name := spec.VolumeClaimTemplates[i].Name; !claims.Has(name) {
			claims.Insert(name)
			source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}
			template.Spec.Volumes = append(template.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
		}
	}
	for _, volume := range spec.Template.Spec.Volumes {
		if !claims.Has(volume.Name) {
			template.Spec.Volumes = append(template.Spec.Volumes, volume)
		}
	}
	return &template
}
