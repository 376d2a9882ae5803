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
// which keeps the generator out of the shipped binary:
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
	addValueNames(root)
	header := &doc.GenManHeader{Source: "brood " + version.String(), Manual: "User Commands"}
	if err := doc.GenManTree(root, header, os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "write the man pages:", err)
		os.Exit(statusFailure)
	}
	os.Exit(0)
}

// addValueNames makes a flag that has no default appear as --json=FILE, and not as --json=.
func addValueNames(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		name, usage := pflag.UnquoteUsage(flag)
		flag.Usage = usage
		if flag.DefValue == "" || flag.DefValue == "[]" {
			flag.DefValue = name
		}
	})
	for _, sub := range cmd.Commands() {
		addValueNames(sub)
	}
}
