// Package replicationcontroller has the ReplicaSet controller look after ReplicationControllers.
package replicationcontroller

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/replicaset"
)

// Start adds the controller to e. It reacts to a change after about delay.
func Start(e *engine.Engine, delay time.Duration) {
	replicaset.StartFor(e, delay, replicaset.Kind[*corev1.ReplicationController]{
		Actor: "replication-controller", Selector: selector, View: view, WithStatus: withStatus,
	})
}

func selector(rc *corev1.ReplicationController) *metav1.LabelSelector {
	switch {
	case len(rc.Spec.Selector) > 0:
		return &metav1.LabelSelector{MatchLabels: rc.Spec.Selector}
	case rc.Spec.Template != nil && len(rc.Spec.Template.Labels) > 0: // the default, which a fixture may lack
		return &metav1.LabelSelector{MatchLabels: rc.Spec.Template.Labels}
	}
	return nil
}

func view(rc *corev1.ReplicationController) *appsv1.ReplicaSet {
	status := &rc.Status
	rs := &appsv1.ReplicaSet{
		ObjectMeta: rc.ObjectMeta,
		Spec:       appsv1.ReplicaSetSpec{Replicas: rc.Spec.Replicas, MinReadySeconds: rc.Spec.MinReadySeconds, Template: *rc.Spec.Template},
		Status: appsv1.ReplicaSetStatus{
			ObservedGeneration: status.ObservedGeneration, Replicas: status.Replicas, FullyLabeledReplicas: status.FullyLabeledReplicas,
			ReadyReplicas: status.ReadyReplicas, AvailableReplicas: status.AvailableReplicas,
		},
	}
	for _, c := range status.Conditions {
		rs.Status.Conditions = append(rs.Status.Conditions, appsv1.ReplicaSetCondition{
			Type: appsv1.ReplicaSetConditionType(c.Type), Status: c.Status, LastTransitionTime: c.LastTransitionTime, Reason: c.Reason, Message: c.Message,
		})
	}
	return rs
}

func withStatus(rc *corev1.ReplicationController, status appsv1.ReplicaSetStatus) *corev1.ReplicationController {
	next := *rc
	next.Status = corev1.ReplicationControllerStatus{
		ObservedGeneration: status.ObservedGeneration, Replicas: status.Replicas, FullyLabeledReplicas: status.FullyLabeledReplicas,
		ReadyReplicas: status.ReadyReplicas, AvailableReplicas: status.AvailableReplicas,
	}
	for _, c := range status.Conditions {
		next.Status.Conditions = append(next.Status.Conditions, corev1.ReplicationControllerCondition{
			Type: corev1.ReplicationControllerConditionType(c.Type), Status: c.Status, LastTransitionTime: c.LastTransitionTime, Reason: c.Reason, Message: c.Message,
		})
	}
	return &next
}
