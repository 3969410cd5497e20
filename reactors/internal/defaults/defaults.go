// Package defaults fills in the fields that the API server would.
package defaults

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

// Apply sets the defaults of obj, in place. Kinds that the simulator does not
// act on are left as they are.
func Apply(obj kinds.Object) {
	switch obj := obj.(type) {
	case *corev1.Pod:
		pod(&obj.Spec)
	case *corev1.Node:
		if obj.Status.Allocatable == nil {
			obj.Status.Allocatable = obj.Status.Capacity.DeepCopy()
		}
	case *corev1.Namespace:
		if obj.Name != "" {
			metav1.SetMetaDataLabel(&obj.ObjectMeta, corev1.LabelMetadataName, obj.Name)
		}
	case *appsv1.ReplicaSet:
		pointTo(&obj.Spec.Replicas, 1)
		podSpec(&obj.Spec.Template.Spec)
	case *appsv1.Deployment:
		deployment(&obj.Spec)
	case *appsv1.DaemonSet:
		daemonSet(&obj.Spec)
	}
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

// Copy returns a deep copy of obj with its defaults set.
func Copy[T kinds.Object](obj T) T {
	obj = obj.DeepCopyObject().(T)
	Apply(obj)
	return obj
}

func set[T comparable](field *T, value T) {
	var zero T
	if *field == zero {
		*field = value
	}
}

func pointTo[T any](field **T, value T) {
	if *field == nil {
		*field = new(T)
		**field = value
	}
}
