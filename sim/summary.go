package sim

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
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

// summarise gives an object's state in a few words, and whether all is well with it.
func summarise(obj runtime.Object) (summary string, healthy bool) {
	healthy = true
	switch obj := obj.(type) {
	case *corev1.Pod:
		state := stateOf(obj)
		if summary, healthy = string(state), state == Ready || state == Succeeded; obj.Spec.NodeName != "" {
			summary += " on " + obj.Spec.NodeName
		}
	case *corev1.Node:
		ready := nodestate.Condition(obj, corev1.NodeReady)
		if summary, healthy = "Ready", ready == corev1.ConditionTrue && !obj.Spec.Unschedulable; ready != corev1.ConditionTrue {
			summary = "not Ready"
		}
		if obj.Spec.Unschedulable {
			summary += ", cordoned"
		}
	case *appsv1.Deployment:
		want := ptr.Deref(obj.Spec.Replicas, 1)
		summary = fmt.Sprintf("%d of %d available, %d up to date", obj.Status.AvailableReplicas, want, obj.Status.UpdatedReplicas)
		healthy = obj.Status.AvailableReplicas >= want && obj.Status.UpdatedReplicas >= want
	case *appsv1.ReplicaSet:
		summary, healthy = readyOf(obj.Status.ReadyReplicas, obj.Spec.Replicas)
		healthy = len(obj.Status.Conditions) == 0 && (healthy || len(obj.OwnerReferences) > 0) // an owner speaks for it
	case *appsv1.DaemonSet:
		summary, healthy = readyOf(obj.Status.NumberReady, &obj.Status.DesiredNumberScheduled)
	case *corev1.ReplicationController:
		summary, healthy = readyOf(obj.Status.ReadyReplicas, obj.Spec.Replicas)
	case *appsv1.StatefulSet:
		summary, healthy = readyOf(obj.Status.ReadyReplicas, obj.Spec.Replicas)
	case *batchv1.Job:
		summary = fmt.Sprintf("%d active, %d succeeded, %d failed", obj.Status.Active, obj.Status.Succeeded, obj.Status.Failed)
		healthy = complaint(obj) == ""
	case *corev1.PersistentVolumeClaim:
		summary, healthy = string(obj.Status.Phase), obj.Status.Phase != corev1.ClaimPending && obj.Status.Phase != corev1.ClaimLost
	case *policyv1.PodDisruptionBudget:
		summary = fmt.Sprintf("allows %d disruptions, with %d healthy and %d needed", obj.Status.DisruptionsAllowed, obj.Status.CurrentHealthy, obj.Status.DesiredHealthy)
		healthy = obj.Status.DisruptionsAllowed > 0
	}
	if m := obj.(metav1.Object); m.GetDeletionTimestamp() != nil && len(m.GetFinalizers()) > 0 {
		return strings.TrimPrefix(summary+", held by finalizer "+strings.Join(m.GetFinalizers(), ", "), ", "), false
	}
	return summary, healthy
}

func readyOf(ready int32, wanted *int32) (summary string, healthy bool) {
	want := ptr.Deref(wanted, 1)
	return fmt.Sprintf("%d of %d ready", ready, want), ready >= want
}

// complaint returns what an unhealthy object's own conditions say is wrong, if anything.
func complaint(obj runtime.Object) string {
	switch obj := obj.(type) {
	case *batchv1.Job:
		for _, c := range obj.Status.Conditions {
			if c.Type == batchv1.JobFailed && c.Status == corev1.ConditionTrue {
				return cmp.Or(c.Message, string(c.Type))
			}
		}
	case *corev1.Pod:
		if obj.Status.Message != "" {
			return obj.Status.Message
		}
		for _, c := range slices.Concat(obj.Status.InitContainerStatuses, obj.Status.ContainerStatuses) {
			if waiting := c.State.Waiting; waiting != nil && waiting.Message != "" {
				return waiting.Reason + ": " + waiting.Message
			}
		}
		for _, c := range obj.Status.Conditions {
			if c.Status == corev1.ConditionFalse && c.Message != "" {
				return c.Message
			}
		}
	case *appsv1.ReplicaSet:
		if len(obj.Status.Conditions) > 0 {
			return obj.Status.Conditions[0].Message
		}
	case *policyv1.PodDisruptionBudget:
		if len(obj.Status.Conditions) > 0 {
			return obj.Status.Conditions[0].Message
		}
	}
	return ""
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
