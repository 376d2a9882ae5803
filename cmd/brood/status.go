package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/run/relay"
	"github.com/brood/brood/internal/text"
)

const (
	statusFailure    = 1
	statusUsage      = 2
	statusGate       = 123
	statusTimeout    = 124
	statusRunFailure = 125
)

// wrapsCommand annotates a command that exits with the status of the program that it runs. Its own
// failures exit with statusRunFailure, so that they cannot be mistaken for the program's 1 or 2.
const wrapsCommand = "wraps-command"

// statusError ends brood with a status. Without a cause, nothing is printed.
type statusError struct {
	status int
	cause  error
	// passedOn is true if the status is that of a wrapped command, so that 2 does not mean bad usage.
	passedOn bool
	// ctrlC is true if brood caught a Ctrl-C and should now die of SIGINT, so that a calling shell stops too.
	ctrlC bool
}

func (e *statusError) Error() string {
	if e.cause == nil {
		return fmt.Sprintf("exit status %d", e.status)
	}
	return e.cause.Error()
}

func (e *statusError) Unwrap() error { return e.cause }

// exitWith ends brood with a status whose reason the output has already given.
func exitWith(status int) error { return &statusError{status: status} }

// usageErrorf reports bad usage that only a command's own code can detect.
func usageErrorf(format string, args ...any) error {
	return &statusError{status: statusUsage, cause: fmt.Errorf(format, args...)}
}

// separateUsageErrors makes every command return only errors that have a status.
// Any other error then comes from cobra's parsing, and is bad usage.
func separateUsageErrors(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		separateUsageErrors(sub)
	}
	run := cmd.RunE
	if run == nil {
		return
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := run(cmd, args)
		if _, ok := errors.AsType[*statusError](err); ok || err == nil {
			return err
		}
		return &statusError{status: statusFailure, cause: err}
	}
}

// reportError prints what went wrong, if anything, and returns brood's status.
func reportError(cmd *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	failure, ok := errors.AsType[*statusError](err)
	if !ok {
		failure = &statusError{status: statusUsage, cause: err}
	}
	if failure.ctrlC {
		defer relay.DieOfInterrupt()
	}
	if failure.cause == nil {
		return failure.status
	}
	cmd.PrintErrln("brood:", text.SafeLines(err.Error()))
	if failure.passedOn {
		return failure.status
	}
	if failure.status == statusUsage {
		cmd.PrintErrf("See '%s --help'.\n", cmd.CommandPath())
	}
	if _, wraps := cmd.Annotations[wrapsCommand]; wraps && failure.status <= statusUsage {
		return statusRunFailure
	}
	return failure.status
}
