package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/run"
	"github.com/brood/brood/internal/view/output"
)

// guardFlags say when brood warns, saves or terminates while a job runs.
type guardFlags struct{ run.Guards }

func (f *guardFlags) register(cmd *cobra.Command) {
	f.WarnAt = run.DefaultWarnLevel
	f.WarnStall = run.DefaultWarnStall
	f.Checkpoints = run.DefaultCheckpoints
	flags := cmd.Flags()
	flags.Var(&f.WarnAt, "warn-at", "warn when memory passes LEVEL: a size, a percentage of the job's room, or off")
	flags.Var(&f.StopAt, "stop-at", "end the job when memory passes LEVEL, with status 123")
	flags.Var((*durationFlag)(&f.Timeout), "timeout", "end the job after DURATION, with status 124")
	flags.Var((*optionalDurationFlag)(&f.WarnStall), "warn-stall",
		"say what the job waits for once no process or test has begun or ended for DURATION, or off")
	flags.Var((*checkpointFlag)(&f.Checkpoints), "checkpoint",
		"save the --json and --html files every DURATION while the job runs, or off")
}

func (f *guardFlags) check(outputs *output.Set) error {
	if f.Checkpoints.AtStart && !outputs.Has(output.Replaced) {
		return usageErrorf("--checkpoint needs a regular file to replace, as in: --checkpoint 1s --json report.json")
	}
	return nil
}

// checkpointFlag is a duration or "off". Whoever gives a duration also gets a checkpoint at the start.
type checkpointFlag run.Checkpoints

func (p *checkpointFlag) Set(value string) error {
	err := (*optionalDurationFlag)(&p.Every).Set(value)
	p.AtStart = p.Every > 0
	return err
}

func (p *checkpointFlag) String() string { return (*optionalDurationFlag)(&p.Every).String() }
func (*checkpointFlag) Type() string     { return "DURATION" }

// optionalDurationFlag is a duration or "off", which is 0.
type optionalDurationFlag time.Duration

func (p *optionalDurationFlag) Set(value string) error {
	if value == "off" {
		*p = 0
	} else if err := (*durationFlag)(p).Set(value); err != nil {
		return fmt.Errorf("%w, or off", err)
	}
	return nil
}

func (p *optionalDurationFlag) String() string { return cmp.Or((*durationFlag)(p).String(), "off") }
func (*optionalDurationFlag) Type() string     { return "DURATION" }

// durationFlag is a non-negative duration whose parse error shows an example. 0 means off.
type durationFlag time.Duration

func (p *durationFlag) Set(value string) error {
	d, err := time.ParseDuration(value)
	if err != nil || d < 0 {
		return errors.New("write a duration with its unit, as 30s, 20m or 1h30m")
	}
	*p = durationFlag(d)
	return nil
}

func (p *durationFlag) String() string {
	if *p == 0 {
		return ""
	}
	return time.Duration(*p).String()
}

func (*durationFlag) Type() string { return "DURATION" }
