package defaults

import (
	"maps"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

func workloadKinds(obj kinds.Object) filler {
	switch obj.(type) {
	case *appsv1.ReplicaSet:
		return replicaSetRules
	case *appsv1.Deployment:
		return deploymentRules
	case *appsv1.DaemonSet:
		return daemonSetRules
	case *appsv1.StatefulSet:
		return statefulSetRules
	case *corev1.ReplicationController:
		return replicationControllerRules
	case *batchv1.Job:
		return jobRules
	case *batchv1.CronJob:
		return cronJobRules
	case *autoscalingv2.HorizontalPodAutoscaler:
		return autoscalerRules
	}
	return nil
}

var replicaSetRules = &rules[*appsv1.ReplicaSet]{
	defaults: func(rs *appsv1.ReplicaSet) {
		pointTo(&rs.Spec.Replicas, 1)
		podSpec(&rs.Spec.Template.Spec)
	},
	status: func(rs, _ *appsv1.ReplicaSet, _ metav1.Time) { rs.Status.TerminatingReplicas = nil }, // its feature gate is off
}

var replicationControllerRules = &rules[*corev1.ReplicationController]{
	defaults: func(rc *corev1.ReplicationController) {
		pointTo(&rc.Spec.Replicas, 1)
		template := rc.Spec.Template
		if template == nil {
			return
		}
		podSpec(&template.Spec)
		if len(rc.Spec.Selector) == 0 {
			rc.Spec.Selector = maps.Clone(template.Labels)
		}
		if len(rc.Labels) == 0 {
			rc.Labels = maps.Clone(template.Labels)
		}
	},
}

var deploymentRules = &rules[*appsv1.Deployment]{
	defaults: func(d *appsv1.Deployment) { deployment(&d.Spec) },
	status: func(d, old *appsv1.Deployment, _ metav1.Time) {
		d.Labels = old.Labels
		d.Status.TerminatingReplicas = nil // its feature gate is off
	},
}

var daemonSetRules = &rules[*appsv1.DaemonSet]{
	defaults: func(ds *appsv1.DaemonSet) { daemonSet(&ds.Spec) },
	create:   func(ds *appsv1.DaemonSet, _ metav1.Time) { setTemplateGeneration(ds, max(1, templateGeneration(ds))) },
	update: func(ds, old *appsv1.DaemonSet) {
		generation := templateGeneration(old)
		if !kinds.Equal(&ds.Spec.Template, &old.Spec.Template) {
			generation++
		}
		if generation > 0 {
			setTemplateGeneration(ds, generation)
		}
	},
}

func deployment(spec *appsv1.DeploymentSpec) {
	pointTo(&spec.Replicas, 1)
	pointTo(&spec.RevisionHistoryLimit, 10)
	pointTo(&spec.ProgressDeadlineSeconds, 600)
	set(&spec.Strategy.Type, appsv1.RollingUpdateDeploymentStrategyType)
	if spec.Strategy.Type == appsv1.RollingUpdateDeploymentStrategyType {
		pointTo(&spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
		pointTo(&spec.Strategy.RollingUpdate.MaxSurge, intstr.FromString("25%"))
		pointTo(&spec.Strategy.RollingUpdate.MaxUnavailable, intstr.FromString("25%"))
	} else if rolling := spec.Strategy.RollingUpdate; rolling != nil {
		zeroIfAbsent(&rolling.MaxSurge, &rolling.MaxUnavailable)
	}
	podSpec(&spec.Template.Spec)
}

func daemonSet(spec *appsv1.DaemonSetSpec) {
	pointTo(&spec.RevisionHistoryLimit, 10)
	set(&spec.UpdateStrategy.Type, appsv1.RollingUpdateDaemonSetStrategyType)
	if spec.UpdateStrategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
		pointTo(&spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateDaemonSet{})
		pointTo(&spec.UpdateStrategy.RollingUpdate.MaxSurge, intstr.FromInt32(0))
		pointTo(&spec.UpdateStrategy.RollingUpdate.MaxUnavailable, intstr.FromInt32(1))
	} else if rolling := spec.UpdateStrategy.RollingUpdate; rolling != nil {
		zeroIfAbsent(&rolling.MaxSurge, &rolling.MaxUnavailable)
	}
	podSpec(&spec.Template.Spec)
}

// zeroIfAbsent fills in the parameters of a strategy that is not in use.
func zeroIfAbsent(surge, unavailable **intstr.IntOrString) {
	pointTo(surge, intstr.FromInt32(0))
	pointTo(unavailable, intstr.FromInt32(0))
}

func templateGeneration(ds *appsv1.DaemonSet) int {
	generation, _ := strconv.Atoi(ds.Annotations[appsv1.DeprecatedTemplateGeneration])
	return generation
}

func setTemplateGeneration(ds *appsv1.DaemonSet, generation int) {
	metav1.SetMetaDataAnnotation(&ds.ObjectMeta, appsv1.DeprecatedTemplateGeneration, strconv.Itoa(generation))
}
