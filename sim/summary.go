package sim

import (
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/nodestate"
)

// summarise gives an object's state in a few words.
func summarise(obj runtime.Object) (summary string) {
	switch obj := obj.(type) {
	case *corev1.Pod:
		if summary = string(stateOf(obj)); obj.Spec.NodeName != "" {
			summary += " on " + obj.Spec.NodeName
		}
	case *corev1.Node:
		if summary = "Ready"; nodestate.Condition(obj, corev1.NodeReady) != corev1.ConditionTrue {
			summary = "not Ready"
		}
		if obj.Spec.Unschedulable {
			summary += ", cordoned"
		}
	case *appsv1.Deployment:
		summary = fmt.Sprintf("%d of %d available, %d up to date", obj.Status.AvailableReplicas, ptr.Deref(obj.Spec.Replicas, 1), obj.Status.UpdatedReplicas)
	case *appsv1.ReplicaSet:
		summary = readyOf(obj.Status.ReadyReplicas, obj.Spec.Replicas)
	case *appsv1.DaemonSet:
		summary = readyOf(obj.Status.NumberReady, &obj.Status.DesiredNumberScheduled)
	case *corev1.ReplicationController:
		summary = readyOf(obj.Status.ReadyReplicas, obj.Spec.Replicas)
	case *appsv1.StatefulSet:
		summary = readyOf(obj.Status.ReadyReplicas, obj.Spec.Replicas)
	case *batchv1.Job:
		summary = fmt.Sprintf("%d active, %d succeeded, %d failed", obj.Status.Active, obj.Status.Succeeded, obj.Status.Failed)
	case *corev1.PersistentVolumeClaim:
		summary = string(obj.Status.Phase)
	case *policyv1.PodDisruptionBudget:
		summary = fmt.Sprintf("allows %d disruptions, with %d healthy and %d needed", obj.Status.DisruptionsAllowed, obj.Status.CurrentHealthy, obj.Status.DesiredHealthy)
	}
	if m := obj.(metav1.Object); m.GetDeletionTimestamp() != nil && len(m.GetFinalizers()) > 0 {
		return strings.TrimPrefix(summary+", held by finalizer "+strings.Join(m.GetFinalizers(), ", "), ", ")
	}
	return summary
}

func readyOf(ready int32, wanted *int32) string {
	return fmt.Sprintf("%d of %d ready", ready, ptr.Deref(wanted, 1))
}

// describeError adds a Status error's code, and the causes that its message leaves out.
func describeError(err error) string {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return err.Error()
	}
	text := fmt.Sprintf("%d %s", status.Status().Code, err)
	for _, cause := range ptr.Deref(status.Status().Details, metav1.StatusDetails{}).Causes {
		if !strings.Contains(text, cause.Message) {
			text += " (" + cause.Message + ")"
		}
	}
	return text
}
