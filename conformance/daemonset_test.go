package conformance

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	typedappsv1 "k8s.io/client-go/kubernetes/typed/apps/v1"
	"k8s.io/utils/ptr"
)

var daemonSetScenarios = []scenario{
	{"daemonset-tolerations", daemonTolerations},
	{"daemonset-eligibility", daemonEligibility},
	{"daemonset-taints", daemonTaints},
	{"daemonset-taints-running", daemonTaintsRunning},
	{"daemonset-duplicates", daemonDuplicates},
	{"daemonset-adoption", daemonAdoption},
	{"daemonset-finished-pods", daemonFinishedPods},
	{"daemonset-terminating-pods", daemonTerminatingPods},
	{"daemonset-failed-create", daemonFailedCreate},
	{"daemonset-max-unavailable", daemonMaxUnavailable},
	{"daemonset-max-surge", daemonMaxSurge},
	{"daemonset-surge-unready", daemonSurgeUnready},
	{"daemonset-misscheduled-update", daemonMisscheduledUpdate},
	{"daemonset-misscheduled-surge", daemonMisscheduledSurge},
	{"daemonset-min-ready", daemonMinReady},
	{"daemonset-on-delete", daemonOnDelete},
	{"daemonset-history", daemonHistory},
	{"daemonset-collision", daemonCollision},
}

// A daemonRun is a scenario about the DaemonSet "agent", which keeps to the scenario's nodes.
// By default no scheduler binds its pods, so they start only when the scenario says so, and go at once.
type daemonRun struct {
	*session
	sets typedappsv1.DaemonSetInterface
}

type daemonEdit = func(*appsv1.DaemonSet)

// daemonOn makes a node for each letter.
func daemonOn(s *session, letters string) daemonRun {
	r := daemonRun{s, s.client.AppsV1().DaemonSets(s.ns)}
	for _, letter := range letters {
		r.label(s.addNode(string(letter), "8"), "scenario", `"`+s.ns+`"`)
	}
	return r
}

func (r daemonRun) label(node, key, value string) {
	must(r.nodes().Patch(r.ctx, node, types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{%q:%s}}}`, key, value), patchOpts))
}

func (r daemonRun) taint(letter, effect string) {
	r.patchNode(r.ns+"-"+letter, `{"spec":{"taints":[{"key":"dedicated","effect":"`+effect+`"}]}}`)
}

func daemonLimits(unavailable, surge string) daemonEdit {
	return func(ds *appsv1.DaemonSet) {
		ds.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{MaxUnavailable: ptr.To(intstr.Parse(unavailable)), MaxSurge: ptr.To(intstr.Parse(surge))}
	}
}

func updatedOnDelete(ds *appsv1.DaemonSet) {
	ds.Spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType
}

func (r daemonRun) create(changes ...daemonEdit) daemonRun {
	ds := newDaemonSet("agent")
	ds.Spec.Template.Spec.NodeSelector, ds.Spec.Template.Spec.SchedulerName = map[string]string{"scenario": r.ns}, "nobody"
	for _, change := range changes {
		change(ds)
	}
	must(r.sets.Create(r.ctx, ds, createOpts))
	r.settle()
	return r
}

func (r daemonRun) get() *appsv1.DaemonSet { return must(r.sets.Get(r.ctx, "agent", getOpts)) }

func (r daemonRun) patch(patch string) {
	must(r.sets.Patch(r.ctx, "agent", types.StrategicMergePatchType, []byte(patch), patchOpts))
}

// byNode returns the pods under the letters of the nodes that they are for.
func (r daemonRun) byNode() map[string][]corev1.Pod {
	pods := map[string][]corev1.Pod{}
	for _, pod := range r.podsOf("agent") {
		node := pod.Spec.NodeName
		if node == "" {
			node = pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchFields[0].Values[0]
		}
		letter := strings.TrimPrefix(node, r.ns+"-")
		pods[letter] = append(pods[letter], pod)
	}
	return pods
}

func (r daemonRun) podOn(letter string) string { return r.byNode()[letter][0].Name }

// start makes at most n pending pods ready.
func (r daemonRun) start(n int) daemonRun {
	for _, pod := range r.podsOf("agent") {
		if pod.Status.Phase == corev1.PodPending && n > 0 {
			r.markPods(corev1.PodRunning, corev1.ConditionTrue, pod.Name)
			n--
		}
	}
	return r
}

// state settles, and notes the status and each node's pods.
func (r daemonRun) state(label string) { r.note(label, true) }

// tally is state without the nodes' names, for a rollout, which takes nodes in any order.
func (r daemonRun) tally(label string) { r.note(label, false) }

func (r daemonRun) note(label string, withNames bool) {
	r.settle()
	st := r.get().Status
	r.notef("%s: observed %d, %d desired, %d scheduled, %d misscheduled, %d updated, %d ready, %d available, %d unavailable", label, st.ObservedGeneration,
		st.DesiredNumberScheduled, st.CurrentNumberScheduled, st.NumberMisscheduled, st.UpdatedNumberScheduled, st.NumberReady, st.NumberAvailable, st.NumberUnavailable)
	var lines []string
	byNode := r.byNode()
	for letter := range byNode {
		var pods []string
		for _, pod := range byNode[letter] {
			pods = append(pods, podInBrief(&pod))
		}
		if slices.Sort(pods); !withNames {
			letter = "a node"
		}
		lines = append(lines, "  "+letter+": "+strings.Join(pods, ", "))
	}
	slices.Sort(lines)
	r.lines = append(r.lines, lines...)
}
