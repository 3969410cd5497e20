package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fakecluster/fakecluster/sim"
	"github.com/fakecluster/fakecluster/sim/crdvalidation"
)

const defaultNodes, mostNodes = 3, 10_000

// sourceFlags say what cluster a command starts from.
type sourceFlags struct {
	files     []string
	namespace string
	nodes     int
	seed      uint64
	strict    bool

	manifests   *sim.Manifests // once read
	madeUpNodes bool           // neither the files nor --nodes gave any
}

func (f *sourceFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.files, "filename", "f", nil, "a `FILE` of YAML or JSON to load, a folder of them, or - for standard input; repeat for more")
	flags.StringVarP(&f.namespace, "namespace", "n", metav1.NamespaceDefault, "the `NAMESPACE` of objects that name none")
	flags.IntVar(&f.nodes, "nodes", 0, "add `N` nodes, node-1 to node-N, of 8 CPUs and 32Gi (default 3, or none if the files have nodes)")
	flags.Uint64Var(&f.seed, "seed", 1, "the seed that decides names, delays and ties")
	flags.BoolVar(&f.strict, "strict", false, "do not assume that missing namespaces, service accounts, ConfigMaps and Secrets exist")
}

// read reads the files, only once, since one may be a pipe.
func (f *sourceFlags) read(cmd *cobra.Command) error {
	if f.manifests != nil {
		return nil
	}
	if f.nodes < 0 || f.nodes > mostNodes {
		return fmt.Errorf("--nodes must not be negative or above %d, as %d is", mostNodes, f.nodes)
	}
	if f.namespace != "" && len(validation.IsDNS1123Label(f.namespace)) > 0 {
		return fmt.Errorf("--namespace must be lower-case letters, digits and dashes, as %q is not", f.namespace)
	}
	f.manifests = &sim.Manifests{}
	if len(f.files) > 0 {
		if err := f.manifests.ReadFiles(f.files...); err != nil {
			return withFileHint(err)
		}
	}
	if !cmd.Flags().Changed("nodes") && !f.manifests.HasNodes() {
		f.nodes, f.madeUpNodes = defaultNodes, true
	}
	return nil
}

// withFileHint says what to do with what kubectl's -f would have taken.
func withFileHint(err error) error {
	var missing *fs.PathError
	switch {
	case !errors.As(err, &missing) || !errors.Is(err, fs.ErrNotExist):
	case missing.Path == "":
		return errors.New("-f is empty: give a file, a folder, or - for standard input")
	case strings.Contains(missing.Path, "://"):
		return fmt.Errorf("-f does not fetch %s: download it, or pipe it to -f -", missing.Path)
	case strings.Contains(missing.Path, ","):
		return fmt.Errorf("%w: put -f before each file", err)
	}
	return err
}

// cluster returns a cluster with the files loaded, which the caller must close.
func (f *sourceFlags) cluster(cmd *cobra.Command, opts ...sim.Option) (*sim.Cluster, error) {
	if err := f.read(cmd); err != nil {
		return nil, err
	}
	c, err := sim.New(slices.Concat([]sim.Option{
		sim.WithSeed(f.seed), sim.WithNodes(f.nodes), sim.WithoutActions(), sim.WithCRDValidation(crdvalidation.Upstream()),
	}, opts)...)
	if err != nil || len(f.files) == 0 {
		return c, err
	}
	if err := c.LoadManifests(f.manifests, sim.AssumeMissing(!f.strict), sim.DefaultNamespace(f.namespace)); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// stepped is cluster for the commands that work in virtual time, which starts when a dump was taken.
func (f *sourceFlags) stepped(cmd *cobra.Command, opts ...sim.Option) (*sim.Cluster, error) {
	if len(f.files) == 0 {
		return nil, fmt.Errorf("%s needs something to load: give -f FILE", cmd.Name())
	}
	if err := f.read(cmd); err != nil {
		return nil, err
	}
	if at := f.manifests.TakenAt(); !at.IsZero() {
		opts = append(opts, sim.WithStartTime(at))
	}
	return f.cluster(cmd, opts...)
}

// completeFrom offers as arguments the names that list finds in the files. It reads no pipe.
func (f *sourceFlags) completeFrom(list func(*sim.Cluster) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		f.files = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(f.files))), func(file string) bool { // cobra parses the flags twice
			info, err := os.Stat(file)
			return file == "-" || err != nil || !info.IsDir() && !info.Mode().IsRegular()
		})
		c, err := f.stepped(cmd)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		defer c.Close()
		return slices.DeleteFunc(list(c), func(name string) bool {
			return !strings.HasPrefix(name, prefix) || slices.Contains(args, name) || name != printable(name)
		}), cobra.ShellCompDirectiveNoFileComp
	}
}
