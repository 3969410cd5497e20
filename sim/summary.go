package sim

import (
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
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
		want := ptr.Deref(obj.Spec.Replicas, 1)
		summary = fmt.Sprintf("%d of %d ready", obj.Status.ReadyReplicas, want)
		healthy = len(obj.Status.Conditions) == 0 && (obj.Status.ReadyReplicas >= want || len(obj.OwnerReferences) > 0) // an owner speaks for it
	case *appsv1.DaemonSet:
		summary = fmt.Sprintf("%d of %d ready", obj.Status.NumberReady, obj.Status.DesiredNumberScheduled)
		healthy = obj.Status.NumberReady >= obj.Status.DesiredNumberScheduled
	case *policyv1.PodDisruptionBudget:
		summary = fmt.Sprintf("allows %d disruptions, with %d healthy and %d needed", obj.Status.DisruptionsAllowed, obj.Status.CurrentHealthy, obj.Status.DesiredHealthy)
		healthy = obj.Status.DisruptionsAllowed > 0
	}
	if m := obj.(metav1.Object); m.GetDeletionTimestamp() != nil && len(m.GetFinalizers()) > 0 {
		return strings.TrimPrefix(summary+", held by finalizer "+strings.Join(m.GetFinalizers(), ", "), ", "), false
	}
	return summary, healthy
}

// complaint returns what an unhealthy object's own conditions say is wrong, if anything.
func complaint(obj runtime.Object) string {
	switch obj := obj.(type) {
	case *corev1.Pod:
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
