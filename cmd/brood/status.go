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

// wrapsCommand annotates a command whose status belongs to the program that it
// runs, so that its own failures must stay out of the common range.
const wrapsCommand = "wraps-command"

// statusError ends brood with a status. Without a cause, nothing is printed.
type statusError struct {
	status int
	cause  error
	// passedOn says that the status is a wrapped command's, and means nothing to brood.
	passedOn bool
	// ctrlC says that brood should die of the Ctrl-C that it has caught.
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
func exitWith(status int) error {
	if status == 0 {
		return nil
	}
	return &statusError{status: status}
}

// usageErrorf reports bad usage that only a command's own code can detect.
func usageErrorf(format string, args ...any) error {
	return &statusError{status: statusUsage, cause: fmt.Errorf(format, args...)}
}

// separateUsageErrors gives a status to every error that a command returns,
// which leaves those without one to be cobra's complaints about usage.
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

// conclude prints what went wrong, if anything, and returns brood's status.
func conclude(cmd *cobra.Command, err error) int {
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
