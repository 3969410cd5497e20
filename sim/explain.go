package sim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/explain"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
)

// Explain says what is wrong with a pod, workload, node, budget, claim or namespace, or why any object is
// still terminating. It follows the causes to their roots, and says whether waiting will help. It changes nothing.
//
// Name the object as for [Cluster.Observe]: "pod/zk-1", "shop/deployment/web" or "node/node-2".
// It is an error if there is none such.
func (c *Cluster) Explain(object string) (Explanation, error) {
	return explainAs(c, "Explain", object, nil, (*explain.Explainer).Object)
}

// ExplainEviction says why the eviction of a pod would be refused, or why the pod would then not go.
// Name it "zk-1", "shop/web-0", or as for [Cluster.Explain]. Admission hooks and faults are not asked.
func (c *Cluster) ExplainEviction(pod string) (Explanation, error) {
	return explainAs(c, "ExplainEviction", pod, kinds.For[*corev1.Pod](), (*explain.Explainer).Eviction)
}

// ExplainDrain is [Cluster.ExplainEviction] for the pods of a node, "node-2" or "node/node-2", taken together:
// those that share a budget wait for each other's replacements. It leaves out DaemonSets' pods and mirror
// pods, and knows nothing of what a drain's own policy refuses.
func (c *Cluster) ExplainDrain(node string) (Explanation, error) {
	return explainAs(c, "ExplainDrain", node, kinds.For[*corev1.Node](), (*explain.Explainer).Drain)
}

// explainAs asks about an object of one kind or, with nil, of any.
func explainAs[T kinds.Object](c *Cluster, method, name string, only *kinds.Resource, ask func(*explain.Explainer, T) explain.Answer) (e Explanation, err error) {
	resource, key, err := parseObject(name, only)
	if err == nil {
		err = c.engine.Do(func() error {
			entry := c.engine.Store.Table(resource).Entry(key)
			if entry == nil {
				return fmt.Errorf("there is no %s", resource.Describe(key.Namespace, key.Name))
			}
			a := ask(c.lastingExplainer(), entry.Object.(T))
			e = Explanation{Object: a.Object, Summary: a.Summary, Chains: newChains(a.Chains), Omitted: a.Omitted, Outlook: newOutlook(a.Outlook)}
			return nil
		})
	}
	if err != nil {
		return e, fmt.Errorf("sim: %s(%q): %w", method, name, err)
	}
	return e, nil
}

func parseObject(text string, only *kinds.Resource) (*kinds.Resource, store.Key, error) {
	parts := strings.Split(text, "/")
	if only != nil && (len(parts) == 1 || len(parts) == 2 && kinds.Named(parts[0]) == nil) {
		parts = slices.Insert(parts, len(parts)-1, only.Resource)
	}
	if len(parts) < 2 || len(parts) > 3 || slices.Contains(parts, "") {
		return nil, store.Key{}, fmt.Errorf("want kind/name or namespace/kind/name, such as %q", "pod/web-0")
	}
	kind, key := parts[len(parts)-2], store.Key{Name: parts[len(parts)-1]}
	resource := kinds.Named(kind)
	switch {
	case resource == nil || resource.Kind == "Event":
		return nil, key, fmt.Errorf("%q is not a kind that can be explained, such as pod, deployment, node, pdb, pvc or namespace", kind)
	case only != nil && resource.Kind != only.Kind:
		return nil, key, fmt.Errorf("want a %s, not a %s", only.Kind, resource.Kind)
	case len(parts) == 3 && !resource.Namespaced:
		return nil, key, fmt.Errorf("a %s has no namespace", resource.Kind)
	case len(parts) == 3:
		key.Namespace = parts[0]
	case resource.Namespaced:
		key.Namespace = metav1.NamespaceDefault
	}
	return resource, key, nil
}

// explainer needs the engine's lock.
func (c *Cluster) explainer() *explain.Explainer {
	if c.scheduler == nil {
		return explain.New(c.engine, nil, nil)
	}
	return explain.New(c.engine, c.scheduler.Examiner(), c.kubelets.Forecaster())
}

// lastingExplainer has a run of questions about one instant share their work. It needs the engine's lock.
func (c *Cluster) lastingExplainer() *explain.Explainer {
	if c.explained == nil {
		c.engine.OnClose(func() { c.explained = nil })
	}
	if c.explained == nil || !c.explained.Resume() {
		c.explained = c.explainer()
	}
	return c.explained
}

func newChains(found []explain.Chain) (chains []Chain) {
	for _, f := range found {
		chain := Chain{Outlook: newOutlook(f.Outlook)}
		for _, step := range f.Steps {
			chain.Steps = append(chain.Steps, Step(step))
		}
		chains = append(chains, chain)
	}
	return chains
}

func newOutlook(o explain.Outlook) Outlook {
	return Outlook{WaitingHelps: o.Helps, WaitSeconds: int64(o.Wait.Round(time.Second) / time.Second), Remedy: o.Remedy}
}
