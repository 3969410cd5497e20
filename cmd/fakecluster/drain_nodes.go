package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fakecluster/fakecluster/sim"
)

const dumpNodesToo = "dump the nodes too, or use fakecluster snapshot"

// pickNodes returns the nodes that are named or, if none is, selected.
func (f *sourceFlags) pickNodes(c *sim.Cluster, named []string, selector labels.Selector) ([]string, error) {
	var all, picked []string
	for _, node := range sim.List[*corev1.Node](c) {
		if all = append(all, node.Name); selector.Matches(labels.Set(node.Labels)) {
			picked = append(picked, node.Name)
		}
	}
	if len(named) == 0 && f.madeUpNodes { // to drain these in place of the real ones would only reassure
		if missing := missingNodes(c, all); len(missing) > 0 {
			return nil, fmt.Errorf("the files have pods on %s, but no nodes: %s", someOf(missing, 3), dumpNodesToo)
		}
	}
	switch {
	case len(named) > 0:
		return checkNames(c, named, all)
	case len(all) == 0:
		return nil, errNoNodes
	case len(picked) == 0:
		return nil, fmt.Errorf("the selector %q picks none of the cluster's %s", selector, count(len(all), "node"))
	}
	return picked, nil
}

var errNoNodes = errors.New("the cluster has no nodes: give --nodes N")

// checkNames also takes node/NAME, as kubectl does.
func checkNames(c *sim.Cluster, named, all []string) (nodes []string, err error) {
	for _, arg := range named {
		name := arg
		if kind, rest, found := strings.Cut(arg, "/"); found && kindNamed(kind) != nil && kindNamed(kind).Kind == "Node" {
			name = rest
		}
		switch {
		case slices.Contains(all, name):
			nodes = append(nodes, name)
			continue
		case slices.Contains(missingNodes(c, all), name):
			return nil, fmt.Errorf("the files have pods on %s, but not that node: %s", name, dumpNodesToo)
		case len(all) == 0:
			return nil, errNoNodes
		}
		if _, err := os.Stat(arg); err == nil {
			return nil, fmt.Errorf("there is no node %q: put -f before each file", arg)
		}
		return nil, fmt.Errorf("there is no node %q; the cluster has %s", name, someOf(all, 5))
	}
	return nodes, nil
}

// missingNodes lists the nodes that pods are on, and that are not among all.
func missingNodes(c *sim.Cluster, all []string) (missing []string) {
	for _, pod := range c.Pods() {
		if name := pod.Spec.NodeName; name != "" && !slices.Contains(all, name) {
			missing = append(missing, name)
		}
	}
	slices.Sort(missing)
	return slices.Compact(missing)
}
