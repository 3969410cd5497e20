package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/fakecluster/fakecluster/sim"
)

type serveFlags struct {
	sourceFlags
	kubeconfig string
	port       uint16
	speed      float64
	apiOnly    bool
}

func newServeCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve [flags]",
		Short: "Serve a simulated cluster to kubectl and other clients",
		Long: `Serve a simulated cluster on 127.0.0.1, over TLS, to clients that have its random
token, until interrupted. Nothing outlives it. Whoever has the token may do anything:
RBAC is stored and not enforced.

It prints one line, which sets KUBECONFIG in a shell.`,
		Example: `  fakecluster serve -f app.yaml --nodes 5 --speed 10 --kubeconfig fake.kubeconfig &
  kubectl --kubeconfig fake.kubeconfig get pods -o wide`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.addTo(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "write the kubeconfig to `FILE`, with mode 0600 (default: a temporary file, removed at the end)")
	flags.Uint16Var(&f.port, "port", 0, "listen on this `PORT` (default: a free one)")
	flags.Float64Var(&f.speed, "speed", 1, "run the cluster's clock `N` times as fast as the real one")
	flags.BoolVar(&f.apiOnly, "api-only", false, "run no controllers, scheduler or kubelets")
	return cmd
}

func (f *serveFlags) run(cmd *cobra.Command) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if !(f.speed >= 0.001 && f.speed <= 10_000) {
		return fmt.Errorf("--speed must be between 0.001 and 10000, not %v", f.speed)
	}
	opts := []sim.Option{sim.WithWallClock(f.speed)}
	if f.apiOnly {
		opts = append(opts, sim.WithAPIOnly())
	}
	c, err := f.cluster(cmd, opts...)
	if err != nil {
		return err
	}
	defer c.Close()
	server, err := c.Serve(int(f.port))
	if err != nil {
		return fmt.Errorf("--port %d: %w", f.port, errors.Unwrap(err))
	}
	path := f.kubeconfig
	if path == "" {
		folder, err := os.MkdirTemp("", "fakecluster-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(folder) }()
		path = filepath.Join(folder, "kubeconfig")
	}
	if path, err = filepath.Abs(path); err != nil {
		return err
	}
	if err := server.WriteKubeconfig(path); err != nil {
		return err
	}
	loaded := c.Warnings()
	_, _ = fmt.Fprintf(cmd.ErrOrStderr(), "%sServing on %s. Interrupt to stop.\n", describeWarnings(loaded), server.RESTConfig().Host)
	if _, err := fmt.Fprintf(cmd.OutOrStdout(), "export KUBECONFIG='%s'\n", strings.ReplaceAll(path, "'", `'\''`)); err != nil {
		return err
	}
	reportWarnings(ctx, cmd.ErrOrStderr(), c, len(loaded))
	return nil
}

// reportWarnings prints the warnings after the first few as they come, until ctx is done.
func reportWarnings(ctx context.Context, out io.Writer, c *sim.Cluster, printed int) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
		warnings := c.Warnings()
		_, _ = io.WriteString(out, describeWarnings(warnings[printed:]))
		printed = len(warnings)
	}
}
