//go:build manual

package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"github.com/brood/brood/internal/version"
)

// With the tag "manual", the program writes its man pages instead of running,
// which keeps their generator out of the real one:
//
//	go run -tags manual ./cmd/brood DIRECTORY
func init() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: go run -tags manual ./cmd/brood DIRECTORY")
		os.Exit(statusUsage)
	}
	root := newRootCommand()
	root.DisableAutoGenTag = true
	root.InitDefaultCompletionCmd()
	nameValues(root)
	header := &doc.GenManHeader{Source: "brood " + version.String(), Manual: "User Commands"}
	if err := doc.GenManTree(root, header, os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "write the man pages:", err)
		os.Exit(statusFailure)
	}
	os.Exit(0)
}

// nameValues makes a flag without a default read --json=FILE, and not --json=.
func nameValues(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		name, usage := pflag.UnquoteUsage(flag)
		if flag.Usage = usage; flag.DefValue == "" || flag.DefValue == "[]" {
			flag.DefValue = name
		}
	})
	for _, sub := range cmd.Commands() {
		nameValues(sub)
	}
}
