package validation

import (
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

func workloadKinds(obj kinds.Object) checker {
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
	case *appsv1.ControllerRevision:
		return controllerRevisionRules
	case *batchv1.Job:
		return jobRules
	case *batchv1.CronJob:
		return cronJobRules
	case *autoscalingv2.HorizontalPodAutoscaler:
		return autoscalerRules
	case *policyv1.PodDisruptionBudget:
		return budgetRules
	}
	return nil
}
