package runners

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// A NodeStrategy says which nodes to prepare, and with what.
type NodeStrategy struct {
	Selector string   // if set, only nodes that this label selector picks
	Names    []string // if set, only these nodes
	Count    int      // how many of those, in order of name; if zero, all of them

	Labels    map[string]string
	Taints    []corev1.Taint      // each replaces one of the same key and effect
	Resources corev1.ResourceList // extended resources, as capacity and as allocatable
}

// PreparedNodes knows what [PrepareNodes] changed. It is not safe for concurrent use.
type PreparedNodes struct {
	// Names has the nodes that each strategy was given.
	Names [][]string

	client corev1client.NodeInterface
	config *config
	edits  []*nodeEdit
}

// PrepareNodes applies each strategy to nodes that no earlier one took, and retries conflicts. If one finds
// too few, nothing is changed and the error wraps [ErrUnexpected]. Whatever the error, the result can be cleaned up.
func PrepareNodes(ctx context.Context, c kubernetes.Interface, strategies []NodeStrategy, opts ...Option) (*PreparedNodes, error) {
	config, err := configFor(c, opts, "")
	if err != nil {
		return &PreparedNodes{}, err
	}
	p := &PreparedNodes{client: c.CoreV1().Nodes(), config: config}
	for i := range strategies {
		if err := strategies[i].validate(); err != nil {
			return p, fmt.Errorf("runners: node strategy %d: %w", i, err)
		}
	}
	config = config.fromNow()
	err = config.insist(ctx, func(ctx context.Context) error {
		nodes, err := p.client.List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		return p.assign(strategies, nodes.Items)
	})
	if err == nil {
		err = config.inRounds(ctx, p.chores("prepare", (*nodeEdit).apply), true)
	}
	return p, during(err, "prepare nodes")
}

// CleanUp removes what was added and restores what was overwritten, but leaves what somebody
// has changed since, and nodes that are gone or replaced. After an error it can be called again.
func (p *PreparedNodes) CleanUp(ctx context.Context) error {
	if p == nil || len(p.edits) == 0 {
		return nil
	}
	return during(p.config.inRounds(ctx, p.chores("clean up", (*nodeEdit).undo), false), "clean up nodes")
}

func (p *PreparedNodes) chores(verb string, do func(*nodeEdit, context.Context) error) (chores []*chore) {
	for _, edit := range p.edits {
		chores = append(chores, &chore{what: verb + " node " + edit.name, try: func(ctx context.Context) error { return do(edit, ctx) }})
	}
	return chores
}

func (p *PreparedNodes) assign(strategies []NodeStrategy, nodes []corev1.Node) error {
	slices.SortFunc(nodes, func(a, b corev1.Node) int { return strings.Compare(a.Name, b.Name) })
	names, taken := make([][]string, len(strategies)), map[string]bool{}
	var edits []*nodeEdit
	for i, s := range strategies {
		selector, _ := labels.Parse(s.Selector) // it has been validated
		want := s.settings()
		for j := range nodes {
			node, full := &nodes[j], s.Count > 0 && len(names[i]) == s.Count
			if !full && !taken[node.Name] && selector.Matches(labels.Set(node.Labels)) && (len(s.Names) == 0 || slices.Contains(s.Names, node.Name)) {
				names[i], taken[node.Name] = append(names[i], node.Name), true
				edits = append(edits, &nodeEdit{client: p.client, name: node.Name, uid: node.UID, want: want, was: map[nodeField]*string{}})
			}
		}
		need := s.Count
		if need == 0 {
			need = max(1, len(slices.Compact(slices.Sorted(slices.Values(s.Names)))))
		}
		if len(names[i]) < need {
			return fmt.Errorf("%w: strategy %d needs %d nodes, and finds %d", ErrUnexpected, i, need, len(names[i]))
		}
	}
	p.Names, p.edits = names, edits
	return nil
}

func (s *NodeStrategy) validate() error {
	_, err := labels.Parse(s.Selector)
	errs := []error{during(err, "the selector")}
	if s.Count < 0 {
		errs = append(errs, fmt.Errorf("the count (%d) must not be negative", s.Count))
	}
	pair := func(kind, key, value string) {
		for _, problem := range slices.Concat(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)) {
			errs = append(errs, fmt.Errorf("the %s %q, with the value %q: %s", kind, key, value, problem))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.Labels)) {
		pair("label", key, s.Labels[key])
	}
	effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
	for i, taint := range s.Taints {
		if pair("taint", taint.Key, taint.Value); !slices.Contains(effects, taint.Effect) {
			errs = append(errs, fmt.Errorf("the taint %q must have one of the effects %v", taint.Key, effects))
		}
		if slices.ContainsFunc(s.Taints[:i], func(earlier corev1.Taint) bool { return earlier.MatchTaint(&taint) }) {
			errs = append(errs, fmt.Errorf("the taint %q comes twice with one effect", taint.Key))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Resources)) {
		quantity := s.Resources[name].DeepCopy()
		if pair("resource", string(name), ""); !strings.Contains(string(name), "/") || strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix) {
			errs = append(errs, fmt.Errorf("the resource %q must be an extended one, such as example.com/widget", name))
		}
		if quantity.Sign() < 0 || !quantity.RoundUp(0) {
			errs = append(errs, fmt.Errorf("the resource %q must be a whole number, and not negative", name))
		}
	}
	return errors.Join(errs...)
}

func (s *NodeStrategy) settings() map[nodeField]string {
	return nodeSettings(&corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Labels: s.Labels},
		Spec:       corev1.NodeSpec{Taints: s.Taints},
		Status:     corev1.NodeStatus{Capacity: s.Resources, Allocatable: s.Resources},
	})
}
