package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

// A rehearsal is a drain and the cluster around it.
type rehearsal struct {
	cluster *sim.Cluster
	before  map[types.UID]*metav1.OwnerReference // every pod, and its controller
	report  *drain.Report
	err     error
}

func newRehearsal(c *sim.Cluster) *rehearsal {
	r := &rehearsal{cluster: c, before: map[types.UID]*metav1.OwnerReference{}}
	for _, pod := range c.Pods() {
		r.before[pod.UID] = metav1.GetControllerOf(&pod)
	}
	return r
}

// describe says what moved where, how long it took and what stood in the way.
func (r *rehearsal) describe() string {
	var out strings.Builder
	switch node, took := r.report.Node, r.report.Duration; {
	case r.err == nil:
		fmt.Fprintf(&out, "%s drained in %s of virtual time.\n", node, took)
	case errors.Is(r.err, drain.ErrTimeout):
		fmt.Fprintf(&out, "%s is blocked: not drained after %s of virtual time.\n", node, took)
	default:
		fmt.Fprintf(&out, "%s is blocked, and waiting will not help.\n", node)
	}
	pods := r.cluster.Pods()
	if len(r.report.Pods) > 0 {
		out.WriteString("\n" + r.table(pods))
	}
	out.WriteString("\n" + r.aftermath(pods))
	return out.String()
}

func (r *rehearsal) table(pods []corev1.Pod) string {
	replacements := map[types.UID][]*corev1.Pod{} // by controller, oldest first
	pods = slices.Clone(pods)
	slices.SortStableFunc(pods, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	for i := range pods {
		if _, old := r.before[pods[i].UID]; !old && metav1.GetControllerOf(&pods[i]) != nil {
			owner := metav1.GetControllerOf(&pods[i]).UID
			replacements[owner] = append(replacements[owner], &pods[i])
		}
	}
	rows := slices.Clone(r.report.Pods)
	slices.SortStableFunc(rows, func(a, b drain.PodReport) int { return int(a.GoneAfter.Seconds() - b.GoneAfter.Seconds()) })

	text := "POD\tOUTCOME\tDETAIL\n"
	for _, pod := range rows {
		outcome, detail := strings.ToLower(string(pod.Outcome)), pod.Message+remedy(pod.Reason)
		for _, also := range pod.Also {
			detail += "; " + also.Message + remedy(also.Reason)
		}
		switch owner := r.before[pod.UID]; {
		case pod.Outcome == drain.Waiting && pod.Attempts == 0 && pod.Reason == drain.ReasonBudget:
			outcome = "not tried"
		case pod.Outcome == drain.Waiting && pod.Attempts == 0:
			outcome, detail = "not tried", "it could be evicted"
		case pod.Outcome == drain.Waiting:
			outcome = fmt.Sprintf("refused %d times", pod.Attempts)
		case pod.Outcome != drain.Evicted && pod.Outcome != drain.Gone:
		case owner == nil:
			outcome, detail = "gone after "+pod.GoneAfter.String(), "not replaced"
		case len(replacements[owner.UID]) == 0:
			outcome, detail = "gone after "+pod.GoneAfter.String(), fmt.Sprintf("not replaced by %s %s, which is not loaded, not simulated or failing", owner.Kind, owner.Name)
		default:
			outcome, detail = "gone after "+pod.GoneAfter.String(), describeReplacement(replacements[owner.UID][0])
			replacements[owner.UID] = replacements[owner.UID][1:]
		}
		text += fmt.Sprintf("%s/%s\t%s\t%s\n", pod.Namespace, pod.Name, outcome, detail)
	}
	var out strings.Builder
	aligned := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	_, _ = aligned.Write([]byte(text)) // a Builder does not fail
	_ = aligned.Flush()
	return out.String()
}

func remedy(reason drain.Reason) string {
	switch reason {
	case drain.ReasonLocalStorage:
		return " (allow with --delete-emptydir-data)"
	case drain.ReasonUnreplicated, drain.ReasonOwnerMissing:
		return " (allow with --force)"
	}
	return ""
}

func describeReplacement(pod *corev1.Pod) string {
	switch status := runners.Startup([]corev1.Pod{*pod}, 1); {
	case status.Ready == 1:
		return fmt.Sprintf("now %s, Ready on %s", pod.Name, pod.Spec.NodeName)
	case status.Waiting == 1:
		return fmt.Sprintf("now %s, which has no node", pod.Name)
	}
	return fmt.Sprintf("now %s, not Ready on %s", pod.Name, pod.Spec.NodeName)
}

// aftermath counts the cluster's pods, and names what is not running as it should.
func (r *rehearsal) aftermath(pods []corev1.Pod) string {
	var problems []string
	status := runners.Startup(pods, 0)
	for i := range pods {
		for reason := range runners.Startup(pods[i:i+1], 1).Reasons {
			problems = append(problems, fmt.Sprintf("pod %s/%s: %s", pods[i].Namespace, pods[i].Name, reason))
		}
	}
	for i := range pods {
		if spec := &pods[i].Spec; spec.NodeName == "" && spec.SchedulerName != "" && spec.SchedulerName != corev1.DefaultSchedulerName {
			problems = append(problems, fmt.Sprintf("pod %s/%s: waits for the scheduler %s, which is not simulated", pods[i].Namespace, pods[i].Name, spec.SchedulerName))
		}
	}
	for _, rs := range sim.List[*appsv1.ReplicaSet](r.cluster) {
		for _, c := range rs.Status.Conditions {
			problems = append(problems, fmt.Sprintf("replicaset %s/%s: %s: %s", rs.Namespace, rs.Name, c.Reason, c.Message))
		}
	}
	const shown = 10
	if len(problems) > shown {
		problems = append(problems[:shown], fmt.Sprintf("and %d more", len(problems)-shown))
	}
	return strings.Join(slices.Insert(problems, 0, fmt.Sprintf("Afterwards %d of the cluster's %d pods are Ready.", status.Ready, len(pods))), "\n  ") + "\n"
}
