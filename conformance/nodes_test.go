package conformance

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"
)

// These count every node of the cluster, so they need one to themselves.
var nodeScenarios = []scenario{
	{"node-outage", nodeOutage},
	{"node-short-outage", nodeShortOutage},
	{"node-never-posted", nodeNeverPosted},
	{"node-not-ready", nodeNotReady},
	{"node-condition-taints", nodeConditionTaints},
	{"node-labels-and-events", nodeLabelsAndEvents},
	{"node-zone-rate", zoneRate},
	{"node-zone-partial", zonePartial},
	{"node-zone-large", zoneLarge},
	{"node-zone-full", zoneFull},
	{"node-zone-all", zoneAll},
	{"node-zone-excluded", zoneExcluded},
	{"node-taint-tolerations", taintTolerations},
	{"node-taint-changes", taintChanges},
	{"node-taint-pod-changes", taintPodChanges},
	{"node-gc-deleted", collectDeletedNode},
	{"node-gc-absent", collectAbsentNode},
	{"node-gc-out-of-service", collectOutOfService},
	{"node-gc-unscheduled", collectUnscheduled},
	{"node-cidrs", nodeCIDRs},
}

func (s *session) nodes() typedcorev1.NodeInterface { return s.client.CoreV1().Nodes() }

func (s *session) node(name string) *corev1.Node { return must(s.nodes().Get(s.ctx, name, getOpts)) }

// createNode creates a node that is Ready from the start, and so never counts against its zone.
func (s *session) createNode(name string, labels map[string]string, spec corev1.NodeSpec) string {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.ns + "-" + name, Labels: labels}, Spec: spec}
	node.Status.Capacity = resources("cpu", "4", "memory", "8Gi", "pods", "50")
	node.Status.Conditions = []corev1.NodeCondition{
		{Type: corev1.NodeMemoryPressure, Status: corev1.ConditionFalse}, {Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse},
		{Type: corev1.NodePIDPressure, Status: corev1.ConditionFalse}, {Type: corev1.NodeReady, Status: corev1.ConditionTrue},
	}
	must(s.nodes().Create(s.ctx, node, createOpts))
	s.t.Cleanup(func() { _ = s.nodes().Delete(s.ctx, node.Name, deleteOpts) })
	return node.Name
}

// addZone creates n nodes in a zone, with the given label keys. It returns just after the
// node controller has looked at them, so that what follows at once falls into one of its periods.
func (s *session) addZone(zone string, n int, keys ...string) (names []string) {
	labels := map[string]string{corev1.LabelTopologyZone: s.ns + zone}
	for _, key := range keys {
		labels[key] = ""
	}
	for i := range n {
		names = append(names, s.createNode(fmt.Sprintf("%s%d-%d", zone, len(keys), i), maps.Clone(labels), corev1.NodeSpec{}))
	}
	last := names[n-1]
	s.await("the nodes to be registered", func() bool { return len(s.nodeEvents(last, "node-controller")) > 0 && s.taints(last) == "" })
	return names
}

func (s *session) nodeEvents(name, source string) (lines []string) {
	selector := metav1.ListOptions{FieldSelector: "involvedObject.kind=Node,involvedObject.name=" + name}
	for _, e := range must(s.client.CoreV1().Events(metav1.NamespaceDefault).List(s.ctx, selector)).Items {
		if e.Source.Component == source {
			lines = append(lines, fmt.Sprintf("  event %s %s from %s: %s", e.Type, e.Reason, source, e.Message))
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

func (s *session) noteNodeEvents(name, source string) {
	s.lines = append(s.lines, s.nodeEvents(name, source)...)
}

// taints returns a node's taints, sorted, without their common prefix.
func (s *session) taints(name string) string {
	var all []string
	for _, t := range s.node(name).Spec.Taints {
		text := strings.TrimPrefix(t.ToString(), "node.kubernetes.io/")
		if t.TimeAdded == nil && t.Effect == corev1.TaintEffectNoExecute {
			text += "(no time)"
		}
		all = append(all, text)
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func (s *session) hasTaint(name, taint string) func() bool {
	return func() bool { return strings.Contains(s.taints(name), taint) }
}

// setTaints replaces the node's NoExecute taints with ones of these keys.
func (s *session) setTaints(name string, keys ...string) time.Time {
	check(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node := s.node(name)
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, isNoExecute)
		for _, key := range keys {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoExecute})
		}
		return errOf(s.nodes().Update(s.ctx, node, updateOpts))
	}))
	return time.Now()
}

func isNoExecute(t corev1.Taint) bool { return t.Effect == corev1.TaintEffectNoExecute }

// silence stops kubelets, and returns when it did.
func (s *session) silence(names ...string) time.Time {
	for _, name := range names {
		s.stopKubelet(name)
	}
	stopped := time.Now()
	time.Sleep(time.Second) // for KWOK to hear of it
	return stopped
}

// post reports a condition in place of stopped kubelets. One of type Ready is a heartbeat.
func (s *session) post(condition corev1.NodeConditionType, status corev1.ConditionStatus, names ...string) time.Time {
	patch := fmt.Sprintf(`{"status":{"conditions":[{"type":%q,"status":%q,"lastHeartbeatTime":%q}]}}`, condition, status, time.Now().UTC().Format(time.RFC3339))
	for _, name := range names {
		must(s.nodes().Patch(s.ctx, name, types.StrategicMergePatchType, []byte(patch), patchOpts, "status"))
	}
	return time.Now()
}

// between waits for something, and notes whether it came in a band of seconds after a start.
func (s *session) between(what string, start time.Time, from, to float64, done func() bool) time.Time {
	s.awaitSlowly(what, done)
	if took := time.Since(start).Seconds(); took < from || took > to {
		s.notef("%s: after %.0f s", what, took)
	} else {
		s.notef("%s: between %v and %v s", what, from, to)
	}
	return time.Now()
}

func sleepUntil(start time.Time, seconds time.Duration) {
	time.Sleep(time.Until(start.Add(seconds * time.Second)))
}

// tolerating tolerates a NoExecute taint, for ever if no seconds are given.
func tolerating(key string, seconds ...int64) corev1.Toleration {
	t := corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute}
	if len(seconds) > 0 {
		t.TolerationSeconds = &seconds[0]
	}
	return t
}

func (s *session) placePod(name, node string, tolerations ...corev1.Toleration) {
	pod := newPod(name, "web", node)
	pod.Spec.Tolerations = tolerations
	must(s.pods().Create(s.ctx, pod, createOpts))
}

func (s *session) awaitPodsReady() {
	s.await("ready pods", func() bool {
		return !slices.ContainsFunc(must(s.pods().List(s.ctx, listOpts)).Items, func(pod corev1.Pod) bool {
			return !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
				return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
			})
		})
	})
}

func (s *session) podTerminating(name string) func() bool {
	return func() bool { return must(s.pods().Get(s.ctx, name, getOpts)).DeletionTimestamp != nil }
}

func (s *session) podGone(name string) func() bool {
	return func() bool { return apierrors.IsNotFound(errOf(s.pods().Get(s.ctx, name, getOpts))) }
}

// noteFates notes what the node's controllers have done to every pod.
func (s *session) noteFates(label string) {
	time.Sleep(time.Second) // events come after their causes
	s.notef("%s:", label)
	for _, pod := range must(s.pods().List(s.ctx, listOpts)).Items {
		line := fmt.Sprintf(" %s: %s", pod.Name, pod.Status.Phase)
		if pod.DeletionTimestamp != nil {
			line += fmt.Sprintf(", terminating in %d s", *pod.DeletionGracePeriodSeconds)
		}
		if pod.Status.Phase == corev1.PodFailed {
			line += fmt.Sprintf(", reason %q, generation %d observed", pod.Status.Reason, pod.Status.ObservedGeneration)
		}
		var conditions []string
		for _, c := range pod.Status.Conditions {
			switch c.Type {
			case corev1.PodReady:
				conditions = append(conditions, fmt.Sprintf(", Ready=%s%s", c.Status, c.Reason))
			case corev1.DisruptionTarget:
				conditions = append(conditions, fmt.Sprintf(", %s=%s %s %q at generation %d", c.Type, c.Status, c.Reason, c.Message, c.ObservedGeneration))
			}
		}
		slices.Sort(conditions)
		s.notef("%s%s", line, strings.Join(conditions, ""))
		s.events("Pod", pod.Name, "NodeNotReady", "TaintManagerEviction")
	}
}
