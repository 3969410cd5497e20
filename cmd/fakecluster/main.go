// Command fakecluster rehearses node drains on a simulated cluster, explains it, or serves it.
// docs/command-line.md has its commands and exit codes.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

// An exitCode is also the error of a command whose output has already said what is wrong.
type exitCode int

const (
	exitBlocked     exitCode = 1 // also a scenario that fails
	exitBadInput    exitCode = 2
	exitHarm        exitCode = 3 // what --fail-on names
	exitInterrupted exitCode = 130
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	done := make(chan int)
	go func() { done <- run(ctx, os.Args[1:], os.Stdout, os.Stderr) }()
	select {
	case code := <-done:
		os.Exit(code)
	case <-ctx.Done():
		stop()
	}
	select {
	case code := <-done:
		os.Exit(code)
	case <-time.After(2 * time.Second): // reading, loading and settling take no context
		os.Exit(interrupted(os.Stderr))
	}
}

func interrupted(stderr io.Writer) int {
	_, _ = fmt.Fprintln(stderr, "fakecluster: interrupted")
	return int(exitInterrupted)
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:   "fakecluster",
		Short: "A simulated Kubernetes cluster, in virtual time",
		Example: `  fakecluster snapshot --output-file prod.yaml
  fakecluster drain -f prod.yaml -l pool=blue --after replace`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(newDrainCommand(), newRunCommand(), newExplainCommand(), newReplayCommand(), newServeCommand(), newSnapshotCommand(), newVersionCommand())
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.SetFlagErrorFunc(flagError)
	addCompletion(root)
	var code exitCode
	switch err := root.ExecuteContext(ctx); {
	case err == nil, errors.As(err, &code):
		return int(code)
	case ctx.Err() != nil:
		return interrupted(stderr)
	default:
		_, _ = fmt.Fprintln(stderr, "fakecluster:", describeError(err))
		return int(exitBadInput)
	}
}

// noArguments refuses arguments, which are mostly files that lack their -f.
func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes no arguments, and was given %q: put -f before each file", cmd.Name(), args[0])
	}
	return nil
}

// addCompletion adds cobra's command, and has it refuse a shell that it does not know. Flags offer files only where they say so.
func addCompletion(root *cobra.Command) {
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		for _, flag := range []string{"filename", "kubeconfig", "output-file", "certificate-authority", "client-certificate", "client-key"} {
			_ = cmd.RegisterFlagCompletionFunc(flag, anyFile) // where the flag exists
		}
		if cmd.Name() == "completion" {
			cmd.Example, cmd.Args = "  source <(fakecluster completion bash)", cobra.ArbitraryArgs
			cmd.RunE = func(*cobra.Command, []string) error {
				return errors.New("completion needs a shell: bash, zsh, fish or powershell")
			}
		}
	}
}

func anyFile(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveDefault
}

// completeWith offers fixed values for a flag, which must exist.
func completeWith(cmd *cobra.Command, flag string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}
