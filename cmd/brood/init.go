package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/adapter"
	"github.com/brood/brood/internal/adapter/gotest"
)

// withoutAdapter has the advice for the harnesses that need no file.
var withoutAdapter = map[string]string{
	"go": "Go needs no file, and reports already name each package.\n" +
		"To name each test too, add this argument to go test:\n\n  " + gotest.Flag,
	"nextest": "cargo nextest needs no file, and reports already name each test.",
}

func newInitCommand() *cobra.Command {
	var harnesses []string
	for _, a := range adapter.All {
		harnesses = append(harnesses, a.Harness)
	}
	harnesses = append(harnesses, slices.Sorted(maps.Keys(withoutAdapter))...)
	return &cobra.Command{
		Use:   "init " + strings.Join(harnesses, "|"),
		Short: "Set up a test framework so that reports name each test",
		Long: `Write a small adapter for a test framework into the current directory, and print
the line of configuration that enables it. Reports then show the processes and
memory of each test, and no test file has to change. Commit the adapter: the tests
run as they would without it, with or without brood. Go and cargo nextest need no
adapter; for those, this command only says what to do.

Run the command again to update the adapter. It never overwrites a file that it
did not write, or that was edited since.`,
		Example:   `  brood init playwright`,
		ValidArgs: harnesses,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 || !slices.Contains(harnesses, args[0]) {
				return usageErrorf("name one of these harnesses: %s. For any other, see brood mark",
					strings.Join(harnesses, ", "))
			}
			if advice, found := withoutAdapter[args[0]]; found {
				_, err := fmt.Fprintln(cmd.OutOrStdout(), advice)
				return err
			}
			a := adapter.All[slices.Index(harnesses, args[0])]
			result, err := a.Write()
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s %s.\n%s:\n\n  %s\n", result, a.File, a.Where, a.Line)
			return err
		},
	}
}
