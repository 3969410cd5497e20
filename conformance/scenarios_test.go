package conformance

import (
	"slices"
	"strings"
)

// A scenario talks to a cluster through a session and notes what it answers.
// Its name is also the name of its recording.
type scenario struct {
	name string
	run  func(*session)
}

// httpOnly is true of what the fake clientset cannot carry: raw requests, and tables.
func (sc scenario) httpOnly() bool {
	return strings.HasPrefix(sc.name, "http-") || strings.HasPrefix(sc.name, "table-")
}

// scenarios returns those written in Go, and then those in testdata/scripts.
func scenarios() []scenario {
	return slices.Concat(coreScenarios, serviceScenarios, tableScenarios, placementScenarios, preemptionScenarios, nodeScenarios,
		replicaScenarios, statefulSetScenarios, daemonSetScenarios, jobScenarios, volumeScenarios, endpointScenarios, accountScenarios, autoscalerScenarios, quotaScenarios, scripts())
}

var coreScenarios = []scenario{
	{"api-discovery", discovery},
	{"api-every-kind", everyKind},
	{"api-create", create},
	{"api-update", update},
	{"api-status", statusSubresource},
	{"api-scale", scaleSubresource},
	{"api-selectors", selectors},
	{"api-watch", watches},
	{"api-patch", patches},
	{"api-finalizers", finalizers},
	{"api-defaults", defaults},
	{"api-validation", validation},
	{"api-admission", admission},
	{"api-pod-deletion", podDeletion},
	{"api-binding", binding},
	{"api-encoding", encoding},
	{"api-sizes", sizes},
	{"api-tokens", tokens},
	{"list-paging", paging},
	{"list-versions", listVersions},
	{"list-streaming", streamingLists},
	{"list-bookmarks", bookmarks},
	{"list-compaction", compaction},
	{"list-expired-watch", expiredWatch},
	{"deletion-collection", deleteCollection},
	{"deletion-default-policies", defaultPolicies},
	{"deletion-namespace", namespaceDeletion},
	{"deletion-namespace-pods-first", namespacePodsFirst},
	{"deletion-namespace-finalize", namespaceFinalize},
	{"custom-lists", customLists},
	{"custom-discovery", customDiscovery},
	{"custom-owners", customOwners},
	{"http-paths", httpPaths},
	{"http-bad-bodies", httpBadBodies},
	{"http-encodings", httpEncodings},
	{"http-answers", httpAnswers},
	{"http-custom", httpCustom},
	{"http-deletions", httpDeletions},
	{"eviction-clients", evictionClients},
	{"eviction-options", evictionOptions},
	{"eviction-budget", evictionBudget},
	{"eviction-unhealthy", evictionUnhealthy},
	{"eviction-budget-matching", evictionBudgetMatching},
	{"eviction-terminating-namespace", evictionTerminatingNamespace},
	{"eviction-broken-budget", evictionBrokenBudget},
	{"budget-arithmetic", budgetArithmetic},
	{"budget-follows-scale", budgetFollowsScale},
	{"replicaset-lifecycle", replicaSetLifecycle},
	{"replicaset-adoption", replicaSetAdoption},
	{"replicaset-failed-create", replicaSetFailedCreate},
	{"deployment-rollout", deploymentRollout},
	{"deployment-stuck", deploymentStuck},
	{"deployment-recreate", deploymentRecreate},
	{"daemonset-nodes", daemonSetNodes},
	{"service-account-default", defaultServiceAccount},
	{"garbage-collection", garbageCollection},
	{"scheduler-refusals", schedulerRefusals},
	{"scheduler-wakes", schedulerWakes},
	{"scheduler-scores", schedulerScores},
}
