package reap

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
)

// Ending ends a job whose command still runs.
type Ending struct {
	Command event.ID
	// Hurry is closed when SIGKILL should not wait for the usual 5 s.
	Hurry <-chan struct{}
}

// EndResult is what became of a job that was ended.
type EndResult struct {
	Survivors []Survivor
	// NoLineage, unless nil, is why the job may have members that were not ended.
	NoLineage error
}

// Job ends the command, and every other member that clean-up would. survivors is
// called again and again. If its first call fails, only the command is ended.
func (e Ending) Job(ctx context.Context, job leak.Job, survivors SurvivorsFunc) (result EndResult) {
	ctx = context.WithoutCancel(ctx)
	plan, err := leak.NewPlan(ctx, job)
	if err != nil {
		return e.CommandAlone(err)
	}
	first, err := survivors(ctx)
	if err != nil {
		return e.CommandAlone(err)
	}
	plan.EndJob(e.Command)
	selection := plan.Select(first)
	// The fork of the command itself may have been lost.
	selection.Targets = append(selection.Targets, leak.Target{ID: process.IDOf(e.Command)})
	k := newKiller(ctx, func(ctx context.Context) leak.Selection {
		if result.NoLineage != nil {
			return plan.Select(nil)
		}
		now, err := survivors(ctx)
		result.NoLineage = err
		return plan.Select(now)
	})
	for _, killed := range k.run(selection, e.Hurry) {
		result.Survivors = slices.Concat(result.Survivors, killed.Survivors)
	}
	return result
}

// CommandAlone is for a job of which nothing else is known, for this reason. A
// child of the command may then be a kept daemon or a person's browser.
func (e Ending) CommandAlone(why error) EndResult {
	k := newKiller(context.Background(), nil)
	command := k.add(leak.Target{ID: process.IDOf(e.Command)})
	await := func(limit time.Duration, hurry <-chan struct{}) {
		for deadline := time.Now().Add(limit); len(k.running) > 0 && command.refusal == nil && time.Now().Before(deadline); k.observe(command) {
			select {
			case <-hurry:
				return
			case <-time.After(longestNap):
			}
		}
	}
	k.signal(command, unix.SIGTERM, unix.SIGCONT)
	if await(termGrace, e.Hurry); len(k.running) > 0 {
		k.kill(command)
		await(killGrace, nil)
	}
	k.noteSurvivors()
	return EndResult{k.results[command.Leak].Survivors, why}
}
