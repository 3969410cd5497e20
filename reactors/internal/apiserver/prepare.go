package apiserver

import (
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/reactors/internal/defaults"
)

// prepareCreate sets the fields of a new object that belong to the server.
func (s *server) prepareCreate(resource *kinds.Resource, obj kinds.Object) {
	if _, isNode := obj.(*corev1.Node); !isNode { // a kubelet registers with its status
		resource.ClearStatus(obj)
	}
	switch obj := obj.(type) {
	case *corev1.Pod:
		obj.Status.Phase, obj.Status.QOSClass = corev1.PodPending, qosClass(&obj.Spec)
		if len(obj.Spec.SchedulingGates) > 0 {
			obj.Status.Conditions = []corev1.PodCondition{{
				Type: corev1.PodScheduled, Status: corev1.ConditionFalse, LastTransitionTime: s.engine.Timestamp(),
				Reason: corev1.PodReasonSchedulingGated, Message: "Scheduling is blocked due to non-empty scheduling gates",
			}}
		}
	case *corev1.Namespace:
		defaults.Apply(obj) // its name may only just have been generated
		obj.Status.Phase = corev1.NamespaceActive
		if !slices.Contains(obj.Spec.Finalizers, corev1.FinalizerKubernetes) {
			obj.Spec.Finalizers = append(obj.Spec.Finalizers, corev1.FinalizerKubernetes)
		}
	case *appsv1.DaemonSet:
		setTemplateGeneration(obj, max(1, templateGeneration(obj)))
	}
}

// prepareUpdate restores the fields that an update of the main resource cannot change.
func prepareUpdate(obj, old kinds.Object) {
	switch obj := obj.(type) {
	case *corev1.Namespace:
		obj.Spec.Finalizers = old.(*corev1.Namespace).Spec.Finalizers
	case *appsv1.DaemonSet:
		old := old.(*appsv1.DaemonSet)
		generation := templateGeneration(old)
		if !kinds.Equal(&obj.Spec.Template, &old.Spec.Template) {
			generation++
		}
		if generation > 0 {
			setTemplateGeneration(obj, generation)
		}
	}
}

// prepareStatusUpdate restores the fields that a status update cannot change.
// It assigns only top-level fields, since obj may share the rest with old.
func prepareStatusUpdate(obj, old kinds.Object) {
	switch obj := obj.(type) {
	case *corev1.Pod:
		old := old.(*corev1.Pod)
		obj.OwnerReferences = old.OwnerReferences
		if obj.Status.QOSClass == "" {
			obj.Status.QOSClass = old.Status.QOSClass
		}
	case *appsv1.Deployment:
		obj.Labels = old.GetLabels()
	}
}

func templateGeneration(ds *appsv1.DaemonSet) int {
	generation, _ := strconv.Atoi(ds.Annotations[appsv1.DeprecatedTemplateGeneration])
	return generation
}

func setTemplateGeneration(ds *appsv1.DaemonSet, generation int) {
	metav1.SetMetaDataAnnotation(&ds.ObjectMeta, appsv1.DeprecatedTemplateGeneration, strconv.Itoa(generation))
}

func qosClass(spec *corev1.PodSpec) corev1.PodQOSClass {
	asks, exact := false, true
	weigh := func(r *corev1.ResourceRequirements) {
		for _, name := range [...]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			request, limit := r.Requests[name], r.Limits[name]
			asks = asks || !request.IsZero() || !limit.IsZero()
			exact = exact && !limit.IsZero() && limit.Equal(request)
		}
	}
	if spec.Resources != nil {
		weigh(spec.Resources)
	} else {
		for c := range podstate.Containers(spec) {
			weigh(&c.Resources)
		}
	}
	switch {
	case !asks:
		return corev1.PodQOSBestEffort
	case exact:
		return corev1.PodQOSGuaranteed
	}
	return corev1.PodQOSBurstable
}
