package props

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/props/internal/draw"
	"github.com/fakecluster/fakecluster/props/internal/shape"
)

// Clusters generates scenarios that have nodes, workloads, volumes, budgets and scripts. They are valid and settle,
// but need not be healthy: some pods fit nowhere, crash or never get ready. Add to them with [Changes] and [Faults].
func Clusters(bounds Bounds) *rapid.Generator[Scenario] {
	b := bounds.filled("Clusters")
	return rapid.Custom(func(t *rapid.T) Scenario {
		d := newDraft(b)
		d.begin(t, b.Nodes.length(80, 55), shape.AnyNode)
		d.aimAtBase(t)
		draw.List(t, b.Workloads.length(65, 55), func(t *rapid.T) *shape.Workload {
			w := d.anyWorkload(t)
			switch has, which, how := draw.Roll(t), draw.Roll(t), draw.Roll(t); {
			case w.Kind == shape.StatefulSet && has.Chance(50):
				w.AddClaim()
			case has.Chance(20):
				volume, objects := shape.AnyVolume(w.Meta(w.Name), which, how)
				w.Mount(volume)
				d.add(objects...)
			}
			d.add(w.Object())
			d.maybeGuard(t, w)
			d.maybeScript(t, w)
			return w
		})
		return d.Scenario
	})
}

// A scenarioDraft is a scenario that is being drawn.
type scenarioDraft struct {
	Scenario
	bounds   Bounds
	nodes    []*corev1.Node // Base's, which must not change, or drawn ones
	ownNodes bool
	taken    map[string]bool // names, and values of the label app
}

func newDraft(b Bounds) *scenarioDraft {
	return &scenarioDraft{bounds: b, taken: map[string]bool{}}
}

func (d *scenarioDraft) add(objects ...runtime.Object) { d.Objects = append(d.Objects, objects...) }

// begin draws the seed and any nodes, and adds Base.
func (d *scenarioDraft) begin(t *rapid.T, length draw.Length, node func(*rapid.T) *corev1.Node) {
	d.Seed = rapid.Uint64Range(1, 9999).Draw(t, "seed")
	base := copiesOf(d.bounds.Base)
	for _, obj := range base {
		d.taken[obj.(metav1.Object).GetName()] = true
		if node, ok := shape.Typed(obj).(*corev1.Node); ok {
			d.nodes = append(d.nodes, node)
		} else if w := shape.Read(obj); w != nil {
			d.taken[w.Template.Labels["app"]] = true
		}
	}
	if d.ownNodes = len(d.nodes) == 0; d.ownNodes {
		d.nodes = drawNodes(t, length, node)
		for _, node := range d.nodes {
			d.add(node)
		}
	}
	d.add(base...)
}

// freshName takes the first of some words that is free, or else the first with a number.
func (d *scenarioDraft) freshName(words string) string {
	names := strings.Fields(words)
	for i := 0; ; i++ {
		if i == len(names) {
			names = append(names, names[0]+strconv.Itoa(i+1))
		}
		if !d.taken[names[i]] {
			d.taken[names[i]] = true
			return names[i]
		}
	}
}

func (d *scenarioDraft) newWorkload(kind string, replicas int) *shape.Workload {
	names := "web api cache queue"
	switch kind {
	case shape.StatefulSet:
		names = "db store"
	case shape.DaemonSet:
		names = "agent logs"
	case shape.Job:
		names = "job backup"
	case shape.Pod:
		names = "solo task"
	}
	return shape.New(kind, d.freshName(names), replicas)
}

func pickWorkloadKind(d draw.Die, kinds []string) string {
	return draw.Weighted(d, kinds, func(kind string) int {
		switch kind {
		case shape.Deployment:
			return 4
		case shape.StatefulSet:
			return 2
		}
		return 1
	})
}

func (d *scenarioDraft) drawReplicas(t *rapid.T) int {
	return rapid.IntRange(d.bounds.Replicas.least, d.bounds.Replicas.most).Draw(t, "replicas")
}

func (d *scenarioDraft) anyWorkload(t *rapid.T) *shape.Workload {
	w := d.newWorkload(pickWorkloadKind(draw.Roll(t), d.bounds.WorkloadKinds), d.drawReplicas(t))
	w.Apply(shape.Features(t))
	return w
}

// topWorkloads returns the workloads that nothing controls and whose pods have a label.
func topWorkloads(objects []runtime.Object) (workloads []*shape.Workload) {
	for _, obj := range objects {
		if w := shape.Read(obj); w != nil && w.Label() != "" && metav1.GetControllerOfNoCopy(obj.(metav1.Object)) == nil {
			workloads = append(workloads, w)
		}
	}
	return workloads
}

func (d *scenarioDraft) aimAtBase(t *rapid.T) {
	for _, w := range topWorkloads(d.bounds.Base) {
		d.maybeGuard(t, w)
		d.maybeScript(t, w)
	}
}

// maybeGuard may add a budget, unless one covers the workload or has its name.
func (d *scenarioDraft) maybeGuard(t *rapid.T, w *shape.Workload) {
	has, limit, form, policy := draw.Roll(t), draw.Roll(t), draw.Roll(t), draw.Roll(t)
	if has.Chance(40) && w.Name != "" && !slices.ContainsFunc(d.Objects, func(obj runtime.Object) bool {
		budget, ok := shape.Typed(obj).(*policyv1.PodDisruptionBudget)
		return ok && (budget.Name == w.Name || w.CoveredBy(budget))
	}) {
		d.add(w.AnyBudget(limit, form, policy))
	}
}

func (d *scenarioDraft) maybeScript(t *rapid.T, w *shape.Workload) {
	d.Scripts = append(d.Scripts, draw.List(t, draw.Length{Most: 1, First: 50}, func(t *rapid.T) Script { return drawScript(t, w) })...)
}
