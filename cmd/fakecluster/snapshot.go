package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"k8s.io/client-go/dynamic"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // the providers that a kubeconfig may name
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"github.com/fakecluster/fakecluster/cmd/fakecluster/internal/snapshot"
	"github.com/fakecluster/fakecluster/sim"
)

type snapshotFlags struct {
	kubeconfig   string
	overrides    clientcmd.ConfigOverrides
	format, file string
	pageSize     int64
}

func newSnapshotCommand() *cobra.Command {
	var f snapshotFlags
	cmd := &cobra.Command{
		Use:   "snapshot [flags]",
		Short: "Copy from a live cluster what a rehearsal needs",
		Long: `Copy from a live cluster what a rehearsal needs, for -f to load. It only lists, in pages,
and goes on with a warning where it may not.

It leaves out the values of Secrets and ConfigMaps, literal values of environment
variables, and annotations that could hold a copy of them. Names, labels, images,
commands and their arguments stay.`,
		Example: `  fakecluster snapshot --context prod --output-file prod.yaml
  fakecluster drain -f prod.yaml node-1`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("snapshot takes no arguments: to write to %q, put --output-file before it", args[0])
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "the kubeconfig `FILE` (default $KUBECONFIG, or ~/.kube/config)")
	flags.StringVarP(&f.format, "output", "o", "yaml", "the `FORMAT`: yaml or json")
	flags.StringVar(&f.file, "output-file", "", "write to `FILE`, and not to standard output")
	flags.Int64Var(&f.pageSize, "chunk-size", 500, "list `N` objects at a time; 0 for all at once")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ContextOverrideFlags.Namespace.Description = "Take only this namespace, and the cluster's own objects (default all)"
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	clientcmd.BindOverrideFlags(&f.overrides, flags, names)
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"yaml", "json"}, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return cmd
}

func (f *snapshotFlags) run(cmd *cobra.Command) error {
	switch {
	case f.format != "yaml" && f.format != "json":
		return fmt.Errorf("-o must be yaml or json, not %q: to write a file, use --output-file", f.format)
	case f.pageSize < 0:
		return fmt.Errorf("--chunk-size must not be negative, as %d is", f.pageSize)
	}
	client, err := f.client()
	if err != nil {
		return err
	}
	if f.toFile() {
		if err := f.outFile().check(f.rules().GetLoadingPrecedence()...); err != nil {
			return err
		}
	}
	var warnings []sim.Warning
	warn := func(message string) { warnings = append(warnings, sim.Warning{Message: message}) }
	if f.overrides.Context.Namespace != "" {
		warn("the pods of other namespaces are left out, so nodes will seem to have more room than they do")
	}
	text, err := f.take(cmd, client, warn)
	_, _ = io.WriteString(cmd.ErrOrStderr(), describeWarnings(warnings))
	switch err = cmp.Or(err, cmd.Context().Err()); {
	case err != nil:
		return err
	case f.toFile():
		return f.outFile().write(text)
	case f.file != "" && f.file != "-":
		return os.WriteFile(f.file, text, 0o600)
	}
	_, err = cmd.OutOrStdout().Write(text)
	return err
}

// toFile reports whether the output is a file to replace, and not a pipe or a device.
func (f *snapshotFlags) toFile() bool {
	info, err := os.Stat(f.file)
	return f.file != "" && f.file != "-" && !strings.HasPrefix(f.file, "/dev/") && (err != nil || info.IsDir() || info.Mode().IsRegular())
}

func (f *snapshotFlags) outFile() outFile { return outFile{"--output-file", f.file, 0o600} }

func (f *snapshotFlags) rules() *clientcmd.ClientConfigLoadingRules {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = f.kubeconfig, nil
	return rules
}

func (f *snapshotFlags) client() (dynamic.Interface, error) {
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(f.rules(), &f.overrides).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("there is no cluster to read: give --kubeconfig FILE, or set KUBECONFIG")
	} else if err != nil {
		return nil, err
	}
	config.QPS, config.UserAgent, config.WarningHandler = -1, "fakecluster-snapshot", rest.NoWarnings{} // it asks for one page at a time
	return dynamic.NewForConfig(config)
}

func (f *snapshotFlags) take(cmd *cobra.Command, client dynamic.Interface, warn func(string)) ([]byte, error) {
	line := &progress{stop: func() {}}
	defer func() { line.stop() }()
	start := sync.OnceFunc(func() { line = startProgress(cmd) }) // after the first page, for which a login may prompt
	taken, err := snapshot.Take(cmd.Context(), client, snapshot.Options{
		Namespace: f.overrides.Context.Namespace, PageSize: f.pageSize, Warn: warn,
		Progress: func(resource string, objects int) {
			start()
			line.set("listing %s: %s so far", printable(resource), count(objects, "object"))
		},
	})
	if err != nil {
		return nil, err
	}
	line.set("writing %s", count(len(taken.Items), "object"))
	text, err := json.MarshalIndent(taken, "", "  ")
	if err == nil && f.format == "yaml" {
		return yaml.JSONToYAML(text)
	}
	return []byte(printableLines(string(text)) + "\n"), err
}
