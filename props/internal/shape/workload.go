// Package shape builds the objects of generated scenarios, with no field that says the default.
package shape

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"
)

// The kinds of workload.
const (
	Deployment            = "Deployment"
	StatefulSet           = "StatefulSet"
	ReplicaSet            = "ReplicaSet"
	DaemonSet             = "DaemonSet"
	Job                   = "Job"
	ReplicationController = "ReplicationController"
	Pod                   = "Pod"
)

// Kinds returns the kinds of workload, the plainest first.
func Kinds() []string {
	return []string{Deployment, StatefulSet, ReplicaSet, DaemonSet, Job, ReplicationController, Pod}
}

// A Workload is what the kinds of workload have in common.
type Workload struct {
	Kind, Name, Namespace string
	Replicas              int // 1 for a pod or a DaemonSet
	Template              corev1.PodTemplateSpec
	Selector              *metav1.LabelSelector // of one that was read, if it has one
	Claims                []corev1.PersistentVolumeClaim
	Phase                 corev1.PodPhase // of a pod that has finished
}

// New returns a workload whose pods have one container and the label app=name.
func New(kind, name string, replicas int) *Workload {
	w := &Workload{Kind: kind, Name: name, Replicas: replicas}
	w.Template.Labels, w.Template.Spec = map[string]string{"app": name}, plainSpec()
	switch kind {
	case Job:
		w.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	case Pod, DaemonSet:
		w.Replicas = 1
	}
	return w
}

// Scales reports whether the workload has a scale, as a budget needs for all but a whole minAvailable.
func (w *Workload) Scales() bool { return w.Kind != Pod && w.Kind != Job && w.Kind != DaemonSet }

// Label returns one label of the pods, such as "app=web", or "" if they have none.
func (w *Workload) Label() string {
	labels := w.Template.Labels
	for _, key := range append([]string{"app", "app.kubernetes.io/name"}, slices.Sorted(maps.Keys(labels))...) {
		if value, ok := labels[key]; ok {
			return key + "=" + value
		}
	}
	return ""
}

// Meta returns the metadata of an object in the workload's namespace.
func (w *Workload) Meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Namespace: w.Namespace}
}

func (w *Workload) selector() *metav1.LabelSelector {
	if w.Selector != nil {
		return w.Selector.DeepCopy()
	}
	return &metav1.LabelSelector{MatchLabels: maps.Clone(w.Template.Labels)}
}

// Object returns the workload as a new object.
func (w *Workload) Object() runtime.Object {
	meta, template := w.Meta(w.Name), *w.Template.DeepCopy()
	var replicas *int32
	if w.Replicas != 1 {
		replicas = ptr.To(int32(w.Replicas))
	}
	switch w.Kind {
	case Deployment:
		return &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: replicas, Selector: w.selector(), Template: template}}
	case StatefulSet:
		return &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Replicas: replicas, Selector: w.selector(), Template: template, VolumeClaimTemplates: slices.Clone(w.Claims)}}
	case ReplicaSet:
		return &appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Replicas: replicas, Selector: w.selector(), Template: template}}
	case DaemonSet:
		return &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: w.selector(), Template: template}}
	case Job:
		return &batchv1.Job{ObjectMeta: meta, Spec: batchv1.JobSpec{Parallelism: replicas, Template: template}}
	case ReplicationController:
		return &corev1.ReplicationController{ObjectMeta: meta, Spec: corev1.ReplicationControllerSpec{Replicas: replicas, Template: &template}}
	}
	return w.Pod(w.Name)
}

// Pod returns a pod of the template, with no owner.
func (w *Workload) Pod(name string) *corev1.Pod {
	template := w.Template.DeepCopy()
	template.Name, template.Namespace = name, w.Namespace
	return &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec, Status: corev1.PodStatus{Phase: w.Phase}}
}

// Owner returns a controller's reference, whose UID the cluster fills in.
func Owner(apiVersion, kind, name string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: name, Controller: ptr.To(true)}}
}

// Typed returns an unstructured object of a built-in kind in its Go type, and any other as it is.
func Typed(obj runtime.Object) runtime.Object {
	u, ok := obj.(*unstructured.Unstructured)
	if !ok || u == nil {
		return obj
	}
	typed, err := scheme.Scheme.New(u.GroupVersionKind())
	if err != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, typed) != nil {
		return obj
	}
	return typed
}

// Read returns the workload that obj is, or nil. The result shares memory with obj.
func Read(obj runtime.Object) *Workload {
	read := func(kind string, meta metav1.ObjectMeta, replicas *int32, selector *metav1.LabelSelector, template corev1.PodTemplateSpec) *Workload {
		return &Workload{Kind: kind, Name: meta.Name, Namespace: meta.Namespace, Replicas: max(0, int(ptr.Deref(replicas, 1))), Selector: selector, Template: template}
	}
	switch o := Typed(obj).(type) {
	case *appsv1.Deployment:
		return read(Deployment, o.ObjectMeta, o.Spec.Replicas, o.Spec.Selector, o.Spec.Template)
	case *appsv1.StatefulSet:
		return read(StatefulSet, o.ObjectMeta, o.Spec.Replicas, o.Spec.Selector, o.Spec.Template)
	case *appsv1.ReplicaSet:
		return read(ReplicaSet, o.ObjectMeta, o.Spec.Replicas, o.Spec.Selector, o.Spec.Template)
	case *appsv1.DaemonSet:
		return read(DaemonSet, o.ObjectMeta, nil, o.Spec.Selector, o.Spec.Template)
	case *batchv1.Job:
		return read(Job, o.ObjectMeta, o.Spec.Parallelism, o.Spec.Selector, o.Spec.Template)
	case *corev1.ReplicationController:
		return read(ReplicationController, o.ObjectMeta, o.Spec.Replicas, nil, ptr.Deref(o.Spec.Template, corev1.PodTemplateSpec{}))
	case *corev1.Pod:
		return read(Pod, o.ObjectMeta, nil, nil, corev1.PodTemplateSpec{ObjectMeta: o.ObjectMeta, Spec: o.Spec})
	}
	return nil
}
