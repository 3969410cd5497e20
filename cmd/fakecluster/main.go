// Command fakecluster rehearses a node drain on a simulated cluster, or serves one.
//
// It exits with 0 on success, 1 if a drain was blocked, and 2 on bad input.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
)

const (
	exitBlocked  = 1
	exitBadInput = 2
)

// errBlocked is returned once the report has said why.
var errBlocked = errors.New("the drain was blocked")

func main() { os.Exit(run(context.Background(), os.Args[1:], os.Stdout, os.Stderr)) }

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "fakecluster",
		Short:         "A simulated Kubernetes cluster, in virtual time",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(newDrainCommand(), newServeCommand(), newSnapshotCommand())
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return 0
	case errors.Is(err, errBlocked):
		return exitBlocked
	default:
		_, _ = fmt.Fprintln(stderr, "fakecluster:", err)
		return exitBadInput
	}
}
