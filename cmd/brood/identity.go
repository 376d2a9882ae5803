package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/ci"
	"github.com/brood/brood/internal/report"
)

// identityFlags say which runs a job can be compared with.
type identityFlags struct{ ci.Given }

func (f *identityFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.Name, "name", "",
		"runs with this `NAME` are comparable (default: the CI's name for the job, and the command)")
	flags.StringVar(&f.Matrix, "matrix", "", "add the job's matrix `ENTRY`, such as firefox, to its default name")
	flags.Var(&f.Shard, "shard", "the job is part I of N (default: the command's own --shard, or the CI's variables)")
}

// identify takes the job's command, if it has one.
func (f *identityFlags) identify(cmd *cobra.Command, command []string) (report.Identity, error) {
	// An unset shell variable leaves the flag empty, or makes it take the next word.
	if cmd.Flags().Changed("name") && (strings.TrimSpace(f.Name) == "" || strings.HasPrefix(f.Name, "--")) {
		return report.Identity{}, usageErrorf("--name needs the job's name; leave the flag out for the default")
	}
	if len(f.Name) > report.MaxJobNameBytes || len(f.Matrix) > report.MaxJobNameBytes {
		return report.Identity{}, usageErrorf("--name and --matrix take at most %d bytes", report.MaxJobNameBytes)
	}
	f.Command = command
	return ci.Identify(f.Given, os.Getenv), nil
}
