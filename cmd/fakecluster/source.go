package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/sim"
	"github.com/fakecluster/fakecluster/sim/crdvalidation"
)

const defaultNodes = 3

// sourceFlags say what cluster a command starts from.
type sourceFlags struct {
	files []string
	nodes int
	seed  uint64
}

func (f *sourceFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.files, "filename", "f", nil, "a `FILE` of YAML or JSON to load, or a folder of them; repeat for more")
	flags.IntVar(&f.nodes, "nodes", 0, "add `N` nodes, node-1 to node-N, of 8 CPUs and 32Gi (default 3, or none if the files have nodes)")
	flags.Uint64Var(&f.seed, "seed", 1, "the seed that decides names, delays and ties")
}

// cluster returns a cluster with the files loaded, which the caller must close.
func (f *sourceFlags) cluster(cmd *cobra.Command, opts ...sim.Option) (*sim.Cluster, error) {
	if f.nodes < 0 {
		return nil, fmt.Errorf("--nodes must not be negative, as %d is", f.nodes)
	}
	c, err := f.load(f.nodes, opts)
	if err != nil || cmd.Flags().Changed("nodes") || len(sim.List[*corev1.Node](c)) > 0 {
		return c, err
	}
	c.Close()
	for _, path := range f.files { // a pipe would now read as empty, and so lose its objects
		if info, err := os.Stat(path); err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeSocket|os.ModeCharDevice) != 0 {
			return nil, fmt.Errorf("%s can be read only once, and the files have no nodes: give --nodes, such as --nodes %d", path, defaultNodes)
		}
	}
	return f.load(defaultNodes, opts)
}

func (f *sourceFlags) load(nodes int, opts []sim.Option) (*sim.Cluster, error) {
	c, err := sim.New(slices.Concat(opts, []sim.Option{
		sim.WithSeed(f.seed), sim.WithNodes(nodes), sim.WithoutActions(), sim.WithCRDValidation(crdvalidation.Upstream()),
	})...)
	if err != nil || len(f.files) == 0 {
		return c, err
	}
	if err := c.LoadFiles(f.files); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}
