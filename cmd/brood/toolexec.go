package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/adapter/gotest"
)

func newToolexecCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "toolexec TOOL [ARGUMENT...]",
		Short: "Name each of Go's tests in reports, as go test's -toolexec",
		Long: `Run one of Go's build tools for go test, so that reports name each test and subtest.
Without it, they name each package.

It adds a few calls to package testing as that is compiled. No file is edited, and
the tests run as they would without it, with or without brood. Go caches these
builds apart from others, so the first one compiles every package again.`,
		Example: "  brood run -- go test " + gotest.Flag + " ./...",
		// The arguments are the tool's.
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && (args[0] == "--help" || args[0] == "-h") {
				return cmd.Help()
			}
			if len(args) == 0 || strings.HasPrefix(args[0], "-") {
				return usageErrorf("toolexec is for Go to run, as in: go test %s ./...", gotest.Flag)
			}
			return gotest.RunTool(args, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
}
