package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/adapter"
)

func newInitCommand() *cobra.Command {
	var harnesses []string
	for _, a := range adapter.All {
		harnesses = append(harnesses, a.Harness)
	}
	return &cobra.Command{
		Use:   "init " + strings.Join(harnesses, "|"),
		Short: "Write the adapter that gives each test a mark",
		Long: `Write one small file into the current directory, and print the line of
configuration that switches it on. Reports then name each test, and no test file
changes. Commit the file: without brood it has no effect.

Run it again to update the file. It never overwrites one that somebody else wrote
or has changed.`,
		Example:   `  brood init playwright`,
		ValidArgs: harnesses,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 || !slices.Contains(harnesses, args[0]) {
				return usageErrorf("name one of these harnesses: %s. For any other, see brood mark", strings.Join(harnesses, ", "))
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
