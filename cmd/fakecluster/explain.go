package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/sim"
)

type explainDocument struct {
	header
	Seed         uint64            `json:"seed"`
	Explanations []sim.Explanation `json:"explanations"`
}

func newExplainCommand() *cobra.Command {
	var f stateFlags
	var drained bool
	candidates := func(c *sim.Cluster) []string {
		if drained {
			return drainable(c)
		}
		return explainable(c)
	}
	cmd := &cobra.Command{
		Use:   "explain -f FILE... [[NAMESPACE/][KIND/]NAME]...",
		Short: "Say why a pod, workload or node is stuck, and whether waiting will help",
		Long: `Load manifests or a snapshot, let the cluster settle, and follow what is wrong with each
object to its root. Given no object, explain all that is unhealthy. The kind and the
namespace may be left out where only one object fits.

--drain asks only whether the evictions would go through. What kubectl would refuse, and
what would be left without a place, is for "fakecluster drain" to say.`,
		Example: `  fakecluster explain -f prod.yaml
  fakecluster explain -f prod.yaml shop/deployment/web pod/zk-2
  fakecluster explain -f prod.yaml --drain node/node-2 pod/zk-1`,
		ValidArgsFunction: f.source.completeFrom(candidates),
		RunE: func(cmd *cobra.Command, args []string) error {
			return f.explain(cmd, withKinds(args), drained, candidates)
		},
	}
	f.addTo(cmd)
	cmd.Flags().BoolVar(&drained, "drain", false, "say instead why the node could not be drained, or the pod evicted")
	return cmd
}

func (f *stateFlags) explain(cmd *cobra.Command, objects []string, drained bool, candidates func(*sim.Cluster) []string) error {
	if drained && len(objects) == 0 {
		return errors.New("--drain needs a node or a pod, such as node/node-1")
	}
	progress := startProgress(cmd)
	defer progress.stop()
	c, err := f.load(cmd)
	if err != nil {
		return err
	}
	defer c.Close()
	if err := f.pass(cmd, c, progress); err != nil {
		return err
	}
	found := []sim.Explanation{}
	if len(objects) == 0 {
		found = problems(c)
	}
	finder := finder{candidates(c), cmp.Or(f.source.namespace, metav1.NamespaceDefault), cmd.Flags().Changed("namespace")}
	for _, object := range objects {
		full, err := finder.find(object)
		if err != nil {
			return err
		}
		why, err := explainOne(c, full, drained)
		if err != nil {
			return fmt.Errorf("%s: %w", object, cmp.Or(errors.Unwrap(err), err))
		}
		found = append(found, why)
	}
	progress.stop()
	return f.output.print(cmd, explainDocument{newHeader(cmd, c.Warnings()), c.Seed(), found}, func(p *page) {
		if p.wide = p.wide || len(objects) > 0; len(found) == 0 {
			p.headline(good, "Nothing is unhealthy.")
		}
		describeExplanations(p, found)
	})
}

func explainOne(c *sim.Cluster, object string, drained bool) (sim.Explanation, error) {
	switch {
	case !drained:
		return c.Explain(object)
	case strings.HasPrefix(object, "node/") && strings.Count(object, "/") == 1:
		return c.ExplainDrain(object)
	case strings.Contains(object, "/pod/"):
		return c.ExplainEviction(object)
	}
	return sim.Explanation{}, errors.New("--drain takes a node or a pod")
}

// problems explains the nodes and workloads that are unhealthy, and the pods that those do not account for.
func problems(c *sim.Cluster) []sim.Explanation {
	found, told := []sim.Explanation{}, map[string]bool{}
	objects := slices.Concat(names[*corev1.Node](c, "node"), workloadNames(c))
	for _, state := range []sim.PodState{sim.Pending, sim.Unready, sim.Terminating} {
		for _, pod := range c.Pods(state) {
			objects = append(objects, pod.Namespace+"/pod/"+pod.Name)
		}
	}
	for _, pod := range c.Pods(sim.Failed) {
		if metav1.GetControllerOf(&pod) == nil { // nothing takes its place
			objects = append(objects, pod.Namespace+"/pod/"+pod.Name)
		}
	}
	for _, object := range objects {
		if told[object] {
			continue
		}
		why, _ := c.Explain(object) // it was just listed
		for _, chain := range why.Chains {
			for _, step := range chain.Steps {
				for _, name := range append([]string{step.Object}, step.Alike...) {
					told[name] = strings.Contains(name, "/pod/")
				}
			}
		}
		if len(why.Chains) > 0 {
			found = append(found, why)
		}
	}
	return found
}

func describeExplanations(p *page, found []sim.Explanation) {
	some(p, found, 10, "", func(found []sim.Explanation) {
		for _, why := range found {
			if len(why.Chains) == 0 {
				p.headline(good, why.Object+": "+why.Summary)
				continue
			}
			p.headline(bad, why.Object)
			p.chains("  ", why.Chains)
			if why.Omitted > 0 {
				p.line("  and %d more that were not followed", why.Omitted)
			}
			if len(why.Chains) > 1 {
				p.line("  in all, %s", sim.Outlook{WaitingHelps: why.Outlook.WaitingHelps, WaitSeconds: why.Outlook.WaitSeconds})
			}
		}
	})
}
