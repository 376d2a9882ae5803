package main

import (
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/track/model"
)

// specFlags say what is recorded of a job.
type specFlags struct{ model.Spec }

func (f *specFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.Containers, "containers", true,
		"count the containers that the job asks Docker for; --containers=false ends that")
	cmd.Flags().BoolVar(&f.FullArgv, "full-argv", false, "keep whole command lines, which may hold secrets")
	cmd.Flags().IntVar(&f.MaxProcesses, "max-processes", model.DefaultMaxProcesses,
		"list at most `N` processes; totals stay exact")
}

func (f *specFlags) check() error {
	if f.MaxProcesses < 1 {
		return usageErrorf("--max-processes is %d; it must be at least 1", f.MaxProcesses)
	}
	return nil
}

// endingFlags say what becomes of the processes that outlive a job.
type endingFlags struct {
	grace   time.Duration
	keep    []string
	cleanup reap.Cleanup
}

func (f *endingFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.DurationVar(&f.grace, "grace", 2*time.Second, "wait up to this `DURATION` for the rest of the job")
	flags.StringArrayVar(&f.keep, "keep", nil,
		"the program or container `NAME`, and what it starts, are no leaks (may be repeated)")
	flags.BoolVar(&f.cleanup.KillLeaks, "kill-leaks", false, "end the leaked processes")
	flags.BoolVar(&f.cleanup.StopContainers, "stop-containers", false, "stop the containers that the job leaked")
	flags.BoolVar(&f.cleanup.RemoveProfiles, "remove-profiles", false,
		"remove the temporary profiles of the job's browsers")
}

func (f *endingFlags) check() error {
	if f.grace < 0 {
		return usageErrorf("--grace is %s; it cannot be negative", f.grace)
	}
	return checkNames("--keep", f.keep)
}

// checkNames rejects the values that a flag gets when its argument was an unset shell variable.
func checkNames(flag string, names []string) error {
	if slices.Contains(names, "") || slices.Contains(names, "--") {
		return usageErrorf("%s needs the name of a program or script", flag)
	}
	return nil
}
