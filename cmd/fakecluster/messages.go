package main

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
)

var packagePrefix = regexp.MustCompile(`^((fakecluster|sim|props|rehearsal): )+`)

// forOperators rewords what the library says to those who call it from Go.
func forOperators(message string) string {
	return strings.NewReplacer(
		"; write them as hooks for Cluster.Admit", "",
		"no CustomResourceDefinition or scheme defines", "no CustomResourceDefinition in the files defines",
		", or pass its scheme to sim.WithScheme", "",
		"give it to HandOver", "leave its status out of the file",
	).Replace(packagePrefix.ReplaceAllString(message, ""))
}

// describeError indents the lines after the first, so that a name with a line break in it cannot pass for a message.
func describeError(err error) string {
	return printableLines(strings.NewReplacer("\t", "  ", "\n\n", "\n  ", "\n", "\n  ").Replace(strings.TrimSpace(forOperators(err.Error()))))
}

var parserError = regexp.MustCompile(`(strconv\.Parse\w+: parsing|time: (invalid|missing|unknown)) .*$`)

// flagError says what a flag takes, or what to do without it.
func flagError(cmd *cobra.Command, err error) error {
	want := "want a duration, such as 90s, 10m or 48h"
	switch {
	case errors.Is(err, strconv.ErrRange):
		want = "it is out of range"
	case errors.Is(err, strconv.ErrSyntax) && strings.Contains(err.Error(), "ParseBool"):
		want = "want true or false"
	case errors.Is(err, strconv.ErrSyntax) && strings.Contains(err.Error(), "ParseFloat"):
		want = "want a number"
	case errors.Is(err, strconv.ErrSyntax) && strings.Contains(err.Error(), "ParseUint"):
		want = "want a whole number that is not negative"
	case errors.Is(err, strconv.ErrSyntax):
		want = "want a whole number"
	}
	if !strings.HasPrefix(err.Error(), "unknown") {
		return errors.New(parserError.ReplaceAllString(err.Error(), want))
	}
	hint := "see " + cmd.CommandPath() + " --help"
	switch flag := strings.TrimPrefix(err.Error(), "unknown flag: "); {
	case cmd.Flags().Lookup("advance") == nil && cmd.Name() != "drain":
	case flag == "--kubeconfig", flag == "--context":
		hint = "it works on files, so first copy the cluster with fakecluster snapshot " + flag
	case flag == "--dry-run":
		hint = "leave it out, since no real cluster is touched"
	case flag == "--delete-local-data":
		hint = "use --delete-emptydir-data"
	case flag == "--recursive", strings.HasSuffix(flag, " -R"):
		hint = "leave it out, since -f reads the folders below a folder too"
	}
	return fmt.Errorf("%w: %s", err, hint)
}
