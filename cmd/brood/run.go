package main

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/run"
	"github.com/brood/brood/internal/view/output"
)

type runFlags struct {
	source  run.Source
	socket  string
	sudo    bool
	spec    specFlags
	naming  identityFlags
	ending  endingFlags
	gates   gateFlags
	guards  guardFlags
	outputs outputFlags
	otlp    otlpFlag
}

func newRunCommand() *cobra.Command {
	f := runFlags{source: run.Auto}
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND [ARG...]",
		Short: "Run a command, and report its processes, memory and leaks",
		Long: `Run a command, and report which processes it started, how much memory they held,
and what it left behind. The command runs as it would without brood.

The status is the command's own, or 128+N if signal N ended it. If that is 0, a
failed or unproven gate makes it 123. --stop-at also gives 123, and --timeout
124. 125 is brood's own failure or bad usage, 126 a command that cannot be run,
and 127 one that does not exist.`,
		Example: `  brood run -- npx playwright test
  brood run --json report.json --max-memory 2G --fail-on-leak --kill-leaks -- make e2e
  brood run --json report.json --stop-at 95% --timeout 20m -- make e2e`,
		Annotations:           map[string]string{wrapsCommand: ""},
		DisableFlagsInUseLine: true,
		RunE:                  f.run,
	}
	// Arguments after the command's name belong to the command, even without "--".
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().SortFlags = false
	f.register(cmd)
	return cmd
}

func (f *runFlags) register(cmd *cobra.Command) {
	f.outputs.register(cmd)
	f.otlp.register(cmd, "the job")
	f.gates.register(cmd)
	f.guards.register(cmd)
	f.ending.register(cmd)
	f.naming.register(cmd)
	f.spec.register(cmd)
	cmd.Flags().Var(&f.source, "source", "bpf, procfs, or auto for the best that works here")
	cmd.Flags().BoolVar(&f.sudo, "sudo", false,
		"start a private agent for this job through sudo; the command gets no privilege")
	socketFlag(cmd, &f.socket)
}

func (f *runFlags) run(cmd *cobra.Command, command []string) error {
	if len(command) == 0 {
		return usageErrorf("no command to run; give one, as in: brood run -- npm test")
	}
	stderr := &output.Queue{Stream: os.Stderr}
	opts, err := f.options(cmd, command, stderr)
	if err != nil {
		return err
	}
	result, err := run.Command(cmd.Context(), command, opts)
	if result.StoppedBy != "" || errors.Is(err, run.ErrOutputTimeout) {
		cmd.SetErr(stderr) // Printing an error must not block on a stalled reader either.
	}
	return runStatus(result, err)
}

// options checks the flags. The command is nil for a job that has none.
func (f *runFlags) options(cmd *cobra.Command, command []string, stderr *output.Queue) (opts run.Options, _ error) {
	if f.sudo && f.source == run.Procfs {
		return opts, usageErrorf("--sudo is for tracking with BPF, which --source procfs rules out; drop one of them")
	}
	if err := errors.Join(f.spec.check(), f.ending.check(), f.gates.check()); err != nil {
		return opts, err
	}
	identity, err := f.naming.identify(cmd, command)
	if err != nil {
		return opts, err
	}
	// An output that names the command's own file would remove it.
	var inputs []string
	if len(command) > 0 && strings.Contains(command[0], "/") {
		inputs = command[:1]
	}
	outputs, err := f.outputs.open(inputs...)
	if err != nil {
		return opts, err
	}
	if err := f.guards.check(outputs.set); err != nil {
		return opts, err
	}

	f.spec.Containers = f.spec.Containers || f.ending.cleanup.StopContainers
	log := newLogger(stderr)
	return run.Options{
		Spec: f.spec.Spec, Identity: identity, Source: f.source, Socket: f.socket, Sudo: f.sudo, Log: log,
		Grace: f.ending.grace, Keep: f.ending.keep, Cleanup: f.ending.cleanup, Guards: f.guards.Guards,
		Outputs: run.Outputs{
			Set: outputs.set, Stderr: stderr, Quiet: outputs.quiet, Limits: f.gates.limits(), Export: f.otlp.sender(log),
		},
	}, nil
}

// runStatus converts a job's result into brood's own exit status.
func runStatus(result run.Result, err error) error {
	if failure, ok := errors.AsType[*run.StartError](err); ok {
		return &statusError{status: failure.Status(), cause: failure}
	}
	end := &statusError{status: result.Status, cause: err, passedOn: true, ctrlC: result.CtrlC}
	switch {
	case result.StoppedBy == report.StoppedByMemory:
		end.status = statusGate
	case result.StoppedBy == report.StoppedByTimeout:
		end.status = statusTimeout
	case result.Status != 0:
	case err != nil:
		end.status = statusRunFailure
	case result.GateFailed:
		end.status = statusGate
	}
	return end
}
