package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/machine"
	"github.com/brood/brood/internal/report"
)

// Stop is how to end a job on the agent.
type Stop struct {
	Name    agentapi.Name
	Grace   time.Duration
	Keep    []string
	Cleanup Cleanup
	Log     zerolog.Logger
}

// Do closes the job, unless it is finished, and cleans up after it. A report
// that comes with an error is valid, and should be written.
func (s Stop) Do(ctx context.Context, client *agentapi.Client) (*report.Report, error) {
	survivors := func(ctx context.Context) ([]agentapi.Survivor, error) { return client.Survivors(ctx, s.Name, s.Keep) }
	// If this fails, the stop says why or has no use for it.
	running, err := survivors(ctx)
	if errors.Is(err, agentapi.ErrSilent) {
		return nil, err
	}
	stopped, err := client.Stop(ctx, s.Name, agentapi.StopRequest{
		Grace: report.MillisOf(min(s.Grace, agentapi.MaxGrace)), Keep: s.Keep, Excuse: readersOfOurOutput(running),
	})
	if err != nil {
		return nil, err
	}
	if stopped.NotStored != "" {
		err = errors.New(stopped.NotStored + "; only this command's outputs have it")
	}
	r := stopped.Report
	s.Name = stopped.Name // the ID is free now, and the next job's members are no leaks
	if root := rootIn(r); root != nil && root.Exit != nil && onlyHeldItsStart(r) {
		s.Log.Warn().Msgf("nothing began in the job before it ended with its root, %s; if that was a hook, give `job start` a --pid that lasts", root.Label())
	}

	// A job that was finished already was judged without these names.
	if len(s.Keep) > 0 && r.Totals.Leaked > 0 {
		now, keepErr := survivors(ctx)
		if keepErr != nil {
			return r, errors.Join(err, fmt.Errorf("apply --keep, without which nothing is cleaned up: %w", keepErr))
		}
		applyKeep(r, now)
	}
	// In another boot, its PIDs and start times would name other processes.
	if r.Host.BootID == machine.Describe().BootID {
		s.Cleanup.Apply(ctx, r, survivors, s.Log)
	}
	return r, err
}

// onlyHeldItsStart reports whether a job had no members but those that it began
// with, which besides the root is the command that started it.
func onlyHeldItsStart(r *report.Report) bool {
	return r.Totals.Processes > 1 && r.Totals.Processes == len(r.Processes) &&
		!slices.ContainsFunc(r.Processes, func(p report.Process) bool { return !p.Adopted })
}

// readersOfOurOutput returns the rest of the pipeline that this command is in,
// as the tee in `brood job stop | tee log`.
func readersOfOurOutput(survivors []agentapi.Survivor) (pids []int) {
	pipe := func(process any, fd int) string {
		target, _ := os.Readlink(fmt.Sprintf("/proc/%v/fd/%d", process, fd))
		if !strings.HasPrefix(target, "pipe:") {
			return ""
		}
		return target
	}
	readers := map[string][]int{}
	for _, s := range survivors {
		input := pipe(s.PID, 0)
		readers[input] = append(readers[input], s.PID)
	}
	delete(readers, "")
	for outputs := []string{pipe("self", 1), pipe("self", 2)}; len(outputs) > 0; outputs = outputs[1:] {
		for _, pid := range readers[outputs[0]] {
			pids, outputs = append(pids, pid), append(outputs, pipe(pid, 1))
		}
		delete(readers, outputs[0])
	}
	return pids
}

// applyKeep makes the kept survivors no leaks.
func applyKeep(r *report.Report, survivors []agentapi.Survivor) {
	kept := map[string]bool{}
	for _, s := range survivors {
		kept[s.ID] = s.Kept
	}
	for i := range r.Processes {
		p := &r.Processes[i]
		if !p.Leaked || !kept[p.ID] {
			continue
		}
		p.Leaked, p.Kept = false, true
		r.Totals.Leaked--
		if m := slices.IndexFunc(r.Marks, func(m report.Mark) bool { return m.Name == p.Mark }); m >= 0 {
			r.Marks[m].Leaked = max(r.Marks[m].Leaked-1, 0)
		}
	}
	for i := range r.Leaks {
		l, before := &r.Leaks[i], len(r.Leaks[i].Members)
		if l.Members = slices.DeleteFunc(l.Members, func(id string) bool { return kept[id] }); len(l.Members) < before {
			l.RSSBytes, l.PrivateBytes = nil, nil
		}
	}
	r.Leaks = slices.DeleteFunc(r.Leaks, func(l report.Leak) bool { return len(l.Members) == 0 })
}
