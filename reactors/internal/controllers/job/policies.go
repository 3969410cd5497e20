package job

import (
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// judge returns what the policy, which may be nil, makes of a failed pod, and which rule says so.
func judge(policy *batchv1.PodFailurePolicy, pod *corev1.Pod) (action batchv1.PodFailurePolicyAction, why string) {
	if policy == nil {
		return batchv1.PodFailurePolicyActionCount, ""
	}
	for i, rule := range policy.Rules {
		if what := matchRule(rule, pod); what != "" {
			return rule.Action, fmt.Sprintf("%s matching %s rule at index %d", what, rule.Action, i)
		}
	}
	return batchv1.PodFailurePolicyActionCount, ""
}

// matchRule says what about the pod matches the rule, if anything does.
func matchRule(rule batchv1.PodFailurePolicyRule, pod *corev1.Pod) string {
	if codes := rule.OnExitCodes; codes != nil {
		for _, status := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
			exit := status.State.Terminated
			if exit != nil && exit.ExitCode != 0 && ptr.Deref(codes.ContainerName, status.Name) == status.Name &&
				slices.Contains(codes.Values, exit.ExitCode) == (codes.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn) {
				return fmt.Sprintf("Container %s for pod %s/%s failed with exit code %d", status.Name, pod.Namespace, pod.Name, exit.ExitCode)
			}
		}
	}
	for _, c := range pod.Status.Conditions {
		if slices.Contains(rule.OnPodConditions, batchv1.PodFailurePolicyOnPodConditionsPattern{Type: c.Type, Status: c.Status}) {
			return fmt.Sprintf("Pod %s/%s has condition %s", pod.Namespace, pod.Name, c.Type)
		}
	}
	return ""
}

// metRule returns the place of the first rule of the policy, which may be nil, that is met, or -1.
func metRule(policy *batchv1.SuccessPolicy, completions int, succeeded indexSet) int {
	if policy == nil || len(succeeded) == 0 {
		return -1
	}
	return slices.IndexFunc(policy.Rules, func(rule batchv1.SuccessPolicyRule) bool {
		among := indexSet{{0, completions - 1}}
		if rule.SucceededIndexes != nil {
			among = parseIndexes(*rule.SucceededIndexes, completions)
		}
		shared := among.size() + succeeded.size() - among.with(succeeded).size()
		return len(among) > 0 && shared >= int(ptr.Deref(rule.SucceededCount, int32(among.size())))
	})
}
