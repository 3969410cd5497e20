package runners

import (
	"context"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
)

// A kindClient is the typed client of one kind in one namespace, with the type left out.
type kindClient struct {
	get    func(ctx context.Context, name string) (metav1.Object, error)
	create func(ctx context.Context, obj metav1.Object) (metav1.Object, error)
	patch  func(ctx context.Context, name string, patch workloadPatch) (metav1.Object, error)
	delete func(ctx context.Context, name string, opts metav1.DeleteOptions) error
}

// A workloadPatch is a merge patch, in which null removes. With a UID, it is refused for any other object of the name.
type workloadPatch struct {
	Metadata struct {
		UID         types.UID          `json:"uid,omitempty"`
		Annotations map[string]*string `json:"annotations,omitempty"`
	} `json:"metadata,omitzero"`
	Spec struct {
		Replicas    *int32 `json:"replicas,omitempty"`
		Parallelism *int32 `json:"parallelism,omitempty"`
	} `json:"spec,omitzero"`
}

// patchExactly spares another object of the same name, and returns ErrDeleted if this one is gone.
func patchExactly(ctx context.Context, api kindClient, obj metav1.Object, patch workloadPatch) error {
	patch.Metadata.UID = obj.GetUID()
	_, err := api.patch(ctx, obj.GetName(), patch)
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) || apierrors.IsInvalid(err) { // perhaps for the UID
		if now, getErr := api.get(ctx, obj.GetName()); gone(obj, now, getErr) {
			return ErrDeleted
		}
	}
	return err
}

func untyped[T metav1.Object](c interface {
	Get(context.Context, string, metav1.GetOptions) (T, error)
	Create(context.Context, T, metav1.CreateOptions) (T, error)
	Patch(context.Context, string, types.PatchType, []byte, metav1.PatchOptions, ...string) (T, error)
	Delete(context.Context, string, metav1.DeleteOptions) error
},
) kindClient {
	return kindClient{
		get: func(ctx context.Context, name string) (metav1.Object, error) {
			return c.Get(ctx, name, metav1.GetOptions{})
		},
		create: func(ctx context.Context, obj metav1.Object) (metav1.Object, error) {
			return c.Create(ctx, obj.(T), metav1.CreateOptions{})
		},
		patch: func(ctx context.Context, name string, patch workloadPatch) (metav1.Object, error) {
			data, err := json.Marshal(patch)
			if err != nil {
				return nil, err
			}
			return c.Patch(ctx, name, types.MergePatchType, data, metav1.PatchOptions{})
		},
		delete: c.Delete,
	}
}

// client is for a valid reference.
func (r Ref) client(c kubernetes.Interface) kindClient {
	switch ns := orDefault(r.Namespace); r.Kind {
	case ReplicationController:
		return untyped(c.CoreV1().ReplicationControllers(ns))
	case ReplicaSet:
		return untyped(c.AppsV1().ReplicaSets(ns))
	case Deployment:
		return untyped(c.AppsV1().Deployments(ns))
	case Job:
		return untyped(c.BatchV1().Jobs(ns))
	case DaemonSet:
		return untyped(c.AppsV1().DaemonSets(ns))
	default:
		return untyped(c.AppsV1().StatefulSets(ns))
	}
}

func kindOfWorkload(obj runtime.Object) (Kind, error) {
	switch obj.(type) {
	case *corev1.ReplicationController:
		return ReplicationController, nil
	case *appsv1.ReplicaSet:
		return ReplicaSet, nil
	case *appsv1.Deployment:
		return Deployment, nil
	case *batchv1.Job:
		return Job, nil
	case *appsv1.DaemonSet:
		return DaemonSet, nil
	case *appsv1.StatefulSet:
		return StatefulSet, nil
	}
	return "", fmt.Errorf("runners: a %T is not a ReplicationController, ReplicaSet, Deployment, Job, DaemonSet or StatefulSet", obj)
}

// workloadPods narrows a list to what a workload selects.
func workloadPods(obj metav1.Object) metav1.ListOptions {
	switch w := obj.(type) {
	case *corev1.ReplicationController:
		return matchingLabels(&metav1.LabelSelector{MatchLabels: w.Spec.Selector})
	case *appsv1.ReplicaSet:
		return matchingLabels(w.Spec.Selector)
	case *appsv1.Deployment:
		return matchingLabels(w.Spec.Selector)
	case *batchv1.Job:
		return matchingLabels(w.Spec.Selector)
	case *appsv1.DaemonSet:
		return matchingLabels(w.Spec.Selector)
	case *appsv1.StatefulSet:
		return matchingLabels(w.Spec.Selector)
	}
	return metav1.ListOptions{}
}

// matchingLabels lists everything for a selector that is not valid: owners decide what counts.
func matchingLabels(selector *metav1.LabelSelector) metav1.ListOptions {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return metav1.ListOptions{}
	}
	return metav1.ListOptions{LabelSelector: parsed.String()}
}

// controls also compares names, for fakes whose objects have no UIDs.
func controls(owner, obj metav1.Object) bool {
	ref := metav1.GetControllerOfNoCopy(obj)
	return ref != nil && ref.UID == owner.GetUID() && ref.Name == owner.GetName()
}
