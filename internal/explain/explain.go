// Package explain follows what is wrong with an object to its root causes, and works out
// whether they will end by themselves. It only reads, and reads no Event objects, so it is
// safe from outside a bubble that is stuck. docs/explain.md lists the reasons.
package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/forecast"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/internal/volumestate"
)

// maxDepth bounds a line of objects that each wait for the next.
const maxDepth = 64

// An Explainer answers for one instant: it remembers what it has worked out.
type Explainer struct {
	engine    *engine.Engine
	scheduler forecast.Scheduler // nil if the cluster is API-only
	kubelets  forecast.Kubelets  // likewise
	now       time.Time
	pods      store.View[*corev1.Pod]
	nodes     store.View[*corev1.Node]
	storage   volumestate.Storage

	visit uint64 // of the engine, in which it was last asked
	steps int    // of the loop
	cut   bool   // a line of causes was cut short, so what it remembers depends on where that began

	known     map[question]*cause
	asking    []question
	forms     map[string]int
	placed    map[string]*shortage
	seats     map[seating]bool
	leavers   *leavers
	closures  map[closure]*cause
	workloads map[string][]*workload      // by namespace, without their pods
	budgets   map[string][]guard          // by namespace
	events    map[string]trace.Entry      // the latest failure, by object
	mounting  map[store.Key][]*corev1.Pod // by claim
	attached  map[string][]string         // nodes, by volume
}

type question struct {
	topic  string
	object kinds.Object
}

// New returns an Explainer. It needs the engine's lock for as long as it is used, and [Explainer.Resume] if that is let go.
func New(e *engine.Engine, scheduler forecast.Scheduler, kubelets forecast.Kubelets) *Explainer {
	return &Explainer{
		engine: e, scheduler: scheduler, kubelets: kubelets, now: e.Loop.Now(), visit: e.Visits(), steps: e.Loop.Steps(),
		pods: store.ViewOf[*corev1.Pod](e.Store), nodes: store.ViewOf[*corev1.Node](e.Store), storage: volumestate.Of(e.Store),
		known: map[question]*cause{}, forms: map[string]int{}, placed: map[string]*shortage{}, seats: map[seating]bool{},
		closures: map[closure]*cause{}, workloads: map[string][]*workload{}, budgets: map[string][]guard{},
	}
}

// Resume reports whether the Explainer can answer again, now that the lock has been taken anew:
// nobody has had it in between, and no time has passed.
func (x *Explainer) Resume() bool {
	if x.cut || x.engine.Visits() != x.visit+1 || x.engine.Loop.Steps() != x.steps || !x.engine.Loop.Now().Equal(x.now) {
		return false
	}
	x.visit++
	return true
}

// Object says what is wrong with an object.
func (x *Explainer) Object(obj kinds.Object) Answer {
	return answer(nameOf(obj), x.object(obj), x.wellness(obj))
}

// Eviction says why a pod cannot be evicted, or would then not go.
func (x *Explainer) Eviction(pod *corev1.Pod) Answer {
	return answer(nameOf(pod), x.eviction(pod), subjectOf(pod)+" can be evicted")
}

// Drain says why a node cannot be drained.
func (x *Explainer) Drain(node *corev1.Node) Answer {
	return answer(nameOf(node), x.drain(node), node.Name+" can be drained")
}

// once answers a question the first time that it is asked, and ends a cycle.
func (x *Explainer) once(topic string, obj kinds.Object, ask func() *cause) *cause {
	q := question{topic, obj}
	if c, known := x.known[q]; known {
		return c
	}
	if slices.Contains(x.asking, q) {
		x.cut = true
		return about(obj, "Cycle", "is where this began, so they wait for each other").root(unless("change or delete one of them"))
	}
	if len(x.asking) == maxDepth {
		x.cut = true
		return about(obj, "Unknown", "waits for more than can be followed").root(unless("ask about it next"))
	}
	x.asking = append(x.asking, q)
	c := ask()
	x.asking, x.known[q] = x.asking[:len(x.asking)-1], c
	return c
}

func (x *Explainer) object(obj kinds.Object) *cause {
	if obj.GetDeletionTimestamp() != nil {
		return x.terminating(obj)
	}
	switch obj := obj.(type) {
	case *corev1.Pod:
		if c := x.pod(obj); c != nil {
			return c
		}
		return x.relapse(obj)
	case *corev1.Node:
		return x.node(obj)
	case *policyv1.PodDisruptionBudget:
		return x.budget(obj, false)
	case *corev1.PersistentVolumeClaim:
		return x.claim(obj)
	case *batchv1.CronJob:
		return x.cronJob(obj)
	}
	if w := x.workloadOf(obj); w != nil {
		return x.workload(w)
	}
	return nil
}

func (x *Explainer) wellness(obj kinds.Object) string {
	state := "has nothing wrong with it"
	switch obj := obj.(type) {
	case *corev1.Pod:
		if state = "is Ready"; obj.Status.Phase == corev1.PodSucceeded {
			state = "has succeeded"
		}
	case *corev1.Node:
		state = "is Ready"
	case *policyv1.PodDisruptionBudget:
		if state = fmt.Sprintf("allows %d", obj.Status.DisruptionsAllowed); obj.Status.ExpectedPods == 0 {
			state = "selects no pods"
		}
	case *corev1.PersistentVolumeClaim:
		state = "is Bound"
	default:
		if w := x.workloadOf(obj); w != nil {
			state = w.state
		}
	}
	return subjectOf(obj) + " " + state
}

// stopped returns a cause if a component does not run.
func (x *Explainer) stopped(name string) *cause {
	f := fact{object: "controller/" + name, subject: name}
	switch {
	case !x.engine.Loop.HasOwner(name):
		f.reason, f.text = "ControllerOff", "is switched off"
		return f.root(unless("make the cluster with it, or do its work yourself"))
	case slices.Contains(x.engine.Loop.Paused(), name):
		f.reason, f.text = "ControllerPaused", "is paused"
		return f.root(unless("resume it"))
	}
	return nil
}

// failure returns the latest event in the trace that tells of a component's failure with an object.
func (x *Explainer) failure(obj kinds.Object) (trace.Entry, bool) {
	if x.events == nil {
		x.events = map[string]trace.Entry{}
		for e := range x.engine.Trace.Latest() {
			switch name := join(e.Namespace, e.Resource.Kind, e.Name); {
			case e.Verb != trace.Event:
			case e.Reason == "FailedCreate", e.Reason == "ProvisioningFailed":
				x.events[name] = e
			case e.Reason == "SuccessfulCreate", e.Reason == "ProvisioningSucceeded":
				delete(x.events, name)
			}
		}
	}
	e, failed := x.events[nameOf(obj)]
	return e, failed
}

// resources leaves out events, since reading them stores those that are pending.
func (x *Explainer) resources() []*kinds.Resource {
	return slices.DeleteFunc(x.engine.Store.Resources(), func(r *kinds.Resource) bool { return r == kinds.For[*corev1.Event]() })
}

func (x *Explainer) entry(pod *corev1.Pod) *store.Entry { return x.pods.Entry(store.KeyOf(pod)) }

func (x *Explainer) nodeNamed(name string) *corev1.Node { return x.nodes.Get(store.Key{Name: name}) }

func join(namespace, kind, name string) string {
	return strings.TrimPrefix(namespace+"/"+strings.ToLower(kind)+"/"+name, "/")
}

// nameOf names an object as a question does.
func nameOf(obj kinds.Object) string {
	return join(obj.GetNamespace(), kinds.ForObject(obj).Kind, obj.GetName())
}

// subjectOf names an object in a sentence, which tells pods, nodes and budgets by its verb.
func subjectOf(obj kinds.Object) string {
	name := obj.GetName()
	if namespace := obj.GetNamespace(); namespace != "" && namespace != metav1.NamespaceDefault {
		name = namespace + "/" + name
	}
	switch kind := kinds.ForObject(obj).Kind; kind {
	case "Pod", "Node", "PodDisruptionBudget":
		return name
	case "PersistentVolumeClaim":
		return "claim " + name
	default:
		return kind + " " + name
	}
}

// about makes a fact whose text follows the object's name.
func about(obj kinds.Object, reason, text string) fact {
	f := of(obj, reason, text)
	f.subject = subjectOf(obj)
	return f
}

// of makes a fact whose text stands alone.
func of(obj kinds.Object, reason, text string) fact {
	owner := ptr.Deref(metav1.GetControllerOfNoCopy(obj), metav1.OwnerReference{})
	return fact{object: nameOf(obj), family: join(obj.GetNamespace(), kinds.ForObject(obj).Kind, owner.Name), reason: reason, text: text}
}

// some names the first few of a list.
func some[T any](items []T, name func(T) string) string {
	const few = 3
	var names []string
	for _, item := range items[:min(len(items), few)] {
		names = append(names, name(item))
	}
	if len(items) > few {
		names[few-1] = fmt.Sprintf("%d more", len(items)-few+1)
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

func subjects[T kinds.Object](objects []T) string {
	return some(objects, func(obj T) string { return subjectOf(obj) })
}

func words(items []string) string { return some(items, func(s string) string { return s }) }

// plural picks the wording for a count.
func plural[N int | int32](n N, one, more string) string {
	if n == 1 {
		return one
	}
	return more
}

func seconds(n int64) time.Duration {
	return time.Duration(min(max(n, 0), int64(longestWait/time.Second))) * time.Second
}
