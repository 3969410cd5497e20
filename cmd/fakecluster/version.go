package main

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

const simulatedVersion = "1.34"

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func newVersionCommand() *cobra.Command {
	var f outputFlags
	cmd := &cobra.Command{
		Use:               "version",
		Short:             "Print the version, and that of Kubernetes which is simulated",
		Example:           "  fakecluster version -o json",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return f.print(cmd, struct {
				header
				Version           string `json:"version"`
				KubernetesVersion string `json:"kubernetesVersion"`
				GoVersion         string `json:"goVersion"`
			}{newHeader(cmd, nil), version(), simulatedVersion, runtime.Version()}, func(p *page) {
				p.line("fakecluster %s, simulating Kubernetes %s, built with %s", version(), simulatedVersion, runtime.Version())
			})
		},
	}
	f.addTo(cmd)
	return cmd
}
