package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/version"
)

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print brood's version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), versionLine())
			return err
		},
	}
}

func versionLine() string {
	return fmt.Sprintf("brood %s %s/%s", version.String(), runtime.GOOS, runtime.GOARCH)
}
