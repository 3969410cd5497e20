// Package timeline records what happens to nodes, pods and disruption budgets,
// and writes it as one self-contained HTML page.
package timeline

import (
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/nodestate"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/ring"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// Words has the page name things as the rest of the simulator does.
type Words struct {
	PodState func(*corev1.Pod) string
	Refusal  func(error) string
}

// A Recorder follows a trace. It is safe for concurrent use, and outlives its cluster.
type Recorder struct {
	words Words

	mu         sync.Mutex
	log        log
	end        time.Time
	subjects   int
	strays     int // refused evictions of pods that did not exist
	nodes      map[string]*subject
	namespaces map[string]*namespace
}

type namespace struct {
	pods    map[string]*pod
	budgets []*budget
}

type pod struct {
	*subject
	labels  labels.Set
	healthy bool
	refusal *mark // the latest, which an equal one joins
}

// Follow starts from what s holds now, and subscribes to t.
func Follow(s *store.Store, t *trace.Trace, now time.Time, words Words) *Recorder {
	r := newRecorder(now, words, changesKept)
	for _, node := range store.Sort(store.ViewOf[*corev1.Node](s).List(store.Query{})) {
		r.write(node, false)
	}
	for _, pod := range store.Sort(store.ViewOf[*corev1.Pod](s).List(store.Query{})) {
		r.write(pod, false)
	}
	for _, budget := range store.Sort(store.ViewOf[*policyv1.PodDisruptionBudget](s).List(store.Query{})) {
		r.write(budget, false)
	}
	t.Subscribe(r.take)
	return r
}

func newRecorder(now time.Time, words Words, kept int) *Recorder {
	return &Recorder{
		words: words, end: now, nodes: map[string]*subject{}, namespaces: map[string]*namespace{},
		log: log{start: now, before: map[*subject]status{}, changes: ring.New[change](kept)},
	}
}

// Extend notes that the run has lasted until now, at least.
func (r *Recorder) Extend(now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.extend(now)
}

func (r *Recorder) extend(now time.Time) {
	if now.After(r.end) {
		r.end = now
	}
}

func (r *Recorder) take(e *trace.Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.extend(e.Time)
	switch {
	case e.Revision == 0 && e.Verb == trace.Evict:
		r.evict(e)
	case e.Revision == 0:
	case e.New == nil:
		r.write(e.Old, true)
	default:
		if e.Old != nil && e.Old.GetUID() != e.New.GetUID() { // a fixture took its place
			r.write(e.Old, true)
		}
		r.write(e.New, false)
	}
}

func (r *Recorder) write(obj kinds.Object, gone bool) {
	switch obj := obj.(type) {
	case *corev1.Node:
		r.writeNode(obj, gone)
	case *corev1.Pod:
		r.within(obj.Namespace, func(ns *namespace) { r.writePod(ns, obj, gone) })
	case *policyv1.PodDisruptionBudget:
		r.within(obj.Namespace, func(ns *namespace) { r.writeBudget(ns, obj, gone) })
	}
}

// within calls f with a namespace, which is kept only while it holds something.
func (r *Recorder) within(name string, f func(*namespace)) {
	ns := r.namespaces[name]
	if ns == nil {
		ns = &namespace{pods: map[string]*pod{}}
		r.namespaces[name] = ns
	}
	if f(ns); len(ns.pods)+len(ns.budgets) == 0 {
		delete(r.namespaces, name)
	}
}

func (r *Recorder) newSubject(k kind, obj kinds.Object) *subject {
	r.subjects++
	return &subject{serial: r.subjects, kind: k, namespace: obj.GetNamespace(), name: obj.GetName(), status: status{gone: true}}
}

func (r *Recorder) writeNode(node *corev1.Node, gone bool) {
	s := r.nodes[node.Name]
	if s == nil {
		s = r.newSubject(nodeKind, node)
		r.nodes[node.Name] = s
	}
	state := "Ready"
	if nodestate.Condition(node, corev1.NodeReady) != corev1.ConditionTrue {
		state = "not Ready"
	}
	if node.Spec.Unschedulable {
		state += ", cordoned"
	}
	if r.log.setStatus(r.end, s, status{state: state, gone: gone}); gone {
		delete(r.nodes, node.Name)
	}
}

func (r *Recorder) writePod(ns *namespace, obj *corev1.Pod, gone bool) {
	p := ns.pods[obj.Name]
	if p == nil {
		p = &pod{subject: r.newSubject(podKind, obj)}
		ns.pods[obj.Name] = p
	}
	if p.workload == "" {
		p.workload = workloadOf(obj)
	}
	r.log.setStatus(r.end, p.subject, status{state: r.words.PodState(obj), node: obj.Spec.NodeName, note: clip(noteOn(obj)), gone: gone})
	old := *p
	p.labels, p.healthy = obj.Labels, !gone && podstate.Healthy(obj)
	if r.recount(ns, &old, p); gone {
		delete(ns.pods, obj.Name)
	}
}

func (r *Recorder) evict(e *trace.Entry) {
	r.within(e.Namespace, func(ns *namespace) {
		p := ns.pods[e.Name]
		if p == nil {
			r.strays++
			return
		}
		m := &mark{actor: e.Actor, count: 1, last: r.end}
		if e.Err != nil {
			m.refusal = clip(r.words.Refusal(e.Err))
		}
		if run := p.refusal; run != nil && !run.dropped && run.actor == m.actor && run.refusal == m.refusal {
			run.count, run.last = run.count+1, r.end
			return
		}
		if p.refusal = nil; e.Err != nil {
			p.refusal = m
		}
		r.log.push(change{time: r.end, subject: p.subject, mark: m})
	})
}

// workloadOf names a pod's controller, or the Deployment behind it, as "kind/name".
func workloadOf(pod *corev1.Pod) string {
	ref := metav1.GetControllerOfNoCopy(pod)
	if ref == nil {
		return ""
	}
	if name, ok := strings.CutSuffix(ref.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]); ok && ref.Kind == "ReplicaSet" {
		return "deployment/" + name
	}
	return strings.ToLower(ref.Kind) + "/" + ref.Name
}

// noteOn says why a pod is not Ready, if its status does.
func noteOn(pod *corev1.Pod) string {
	join := func(reason, message string) string { return strings.TrimSuffix(reason+": "+message, ": ") }
	if podstate.Healthy(pod) {
		return ""
	}
	if pod.Status.Reason != "" {
		return join(pod.Status.Reason, pod.Status.Message)
	}
	if c := podstate.Condition(pod, corev1.PodScheduled); c != nil && c.Status == corev1.ConditionFalse {
		return join(c.Reason, c.Message)
	}
	if pod.DeletionTimestamp != nil {
		return ""
	}
	for _, statuses := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for i := range statuses {
			if w := statuses[i].State.Waiting; w != nil && w.Reason != "ContainerCreating" && w.Reason != "PodInitializing" {
				return join(w.Reason, w.Message)
			}
		}
	}
	return ""
}
