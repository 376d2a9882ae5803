package reap

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
)

// Termination ends a job whose command is still running.
type Termination struct {
	Command process.ID
	// Closing KillNow sends SIGKILL without waiting out the usual 5 s.
	KillNow <-chan struct{}
	Stacks  StackRequest
}

// TerminationResult is the outcome of a [Termination].
type TerminationResult struct {
	Survivors []Survivor
	// LineageErr, unless nil, is why the job may have members that were not terminated.
	LineageErr error
}

// Job terminates the command, and every other member that clean-up would terminate. r is a report on the open job.
// Job calls survivors repeatedly. If the first call fails, only the command is terminated.
func (t Termination) Job(ctx context.Context, r *report.Report, survivors SurvivorsFunc) (result TerminationResult) {
	ctx = context.WithoutCancel(ctx)
	plan, err := leak.NewPlan(ctx, r)
	if err != nil {
		return t.CommandOnly(err)
	}
	first, err := survivors(ctx)
	if err != nil {
		return t.CommandOnly(err)
	}
	plan.IncludeWholeJob(t.Command)
	selection := plan.Select(first)
	// The command is added explicitly, because the event for its fork may have been lost.
	selection.Targets = append(selection.Targets, leak.Target{ID: t.Command})
	k := newKiller(ctx, func(ctx context.Context) leak.Selection {
		if result.LineageErr != nil {
			return plan.Select(nil)
		}
		now, err := survivors(ctx)
		result.LineageErr = err
		return plan.Select(now)
	})
	k.apply(selection)
	k.askForStacks(r, t.Stacks)
	for _, killed := range k.run(leak.Selection{}, t.KillNow) {
		result.Survivors = slices.Concat(result.Survivors, killed.Survivors)
	}
	return result
}

// CommandOnly terminates the command but not its children. It is for a job whose members are unknown, for the given
// reason, so that a child might be a kept daemon or a desktop browser.
func (t Termination) CommandOnly(why error) TerminationResult {
	k := newKiller(context.Background(), nil)
	command := k.add(leak.Target{ID: t.Command})
	await := func(timeout time.Duration, cancel <-chan struct{}) {
		deadline := time.Now().Add(timeout)
		for len(k.running) > 0 && command.signalErr == nil && time.Now().Before(deadline) {
			select {
			case <-cancel:
				return
			case <-time.After(maxPollInterval):
				k.observe(command)
			}
		}
	}
	k.signal(command, unix.SIGTERM, unix.SIGCONT)
	await(termGrace, t.KillNow)
	if len(k.running) > 0 {
		k.kill(command)
		await(killTimeout, nil)
	}
	k.recordSurvivors()
	return TerminationResult{Survivors: k.results[command.Leak].Survivors, LineageErr: why}
}
