package sim

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
)

// Explain says what is wrong with an object, follows the causes to their roots, and says whether waiting will help.
// Name it as for [Cluster.Observe]: "pod/zk-1", "shop/deployment/web" or "node/node-2". It is an error if there is none such.
func (c *Cluster) Explain(object string) (Explanation, error) {
	return c.explain("Explain", "", object)
}

// ExplainEviction says why the eviction of a pod would be refused, or why the pod would then not go.
// Name it "zk-1", "shop/web-0", or as for [Cluster.Explain].
func (c *Cluster) ExplainEviction(pod string) (Explanation, error) {
	return c.explain("ExplainEviction", "pod", pod)
}

// ExplainDrain is [Cluster.ExplainEviction] for all the pods that a drain would evict from a node, "node-2" or "node/node-2".
func (c *Cluster) ExplainDrain(node string) (Explanation, error) {
	return c.explain("ExplainDrain", "node", node)
}

func (c *Cluster) explain(method, kind, name string) (e Explanation, err error) {
	if err := c.engine.Do(func() error {
		parts := strings.Split(name, "/")
		if kind != "" && (len(parts) == 1 || len(parts) == 2 && parts[0] != kind) {
			parts = slices.Insert(parts, len(parts)-1, kind)
		}
		if len(parts) == 2 {
			parts = slices.Insert(parts, 0, metav1.NamespaceDefault)
		}
		if len(parts) != 3 || kinds.Named(parts[1]) == nil {
			return errors.New("want kind/name or namespace/kind/name")
		}
		resource := kinds.Named(parts[1])
		if !resource.Namespaced {
			parts[0] = ""
		}
		entry := c.engine.Store.Table(resource).Entry(store.Key{Namespace: parts[0], Name: parts[2]})
		if entry == nil {
			return fmt.Errorf("there is no %s", resource.Describe(parts[0], parts[2]))
		}
		summary, healthy := summarise(entry.Object)
		if e = (Explanation{Object: name, Summary: summary}); !healthy {
			e.Chains = []Chain{{Steps: []Step{{Object: name, Reason: "Unhealthy", Message: summary + ": " + complaint(entry.Object)}}}}
		}
		return nil
	}); err != nil {
		return e, fmt.Errorf("sim: %s(%q): %w", method, name, err)
	}
	return e, nil
}
