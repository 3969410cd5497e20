package defaults

import (
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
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
	}
	return nil
}

var replicaSetRules = &rules[*appsv1.ReplicaSet]{
	defaults: func(rs *appsv1.ReplicaSet) {
		pointTo(&rs.Spec.Replicas, 1)
		podSpec(&rs.Spec.Template.Spec)
	},
}

var deploymentRules = &rules[*appsv1.Deployment]{
	defaults: func(d *appsv1.Deployment) { deployment(&d.Spec) },
	status:   func(d, old *appsv1.Deployment, _ metav1.Time) { d.Labels = old.Labels },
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
	}
	podSpec(&spec.Template.Spec)
}

func templateGeneration(ds *appsv1.DaemonSet) int {
	generation, _ := strconv.Atoi(ds.Annotations[appsv1.DeprecatedTemplateGeneration])
	return generation
}

func setTemplateGeneration(ds *appsv1.DaemonSet, generation int) {
	metav1.SetMetaDataAnnotation(&ds.ObjectMeta, appsv1.DeprecatedTemplateGeneration, strconv.Itoa(generation))
}
