package run

import (
	"context"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/view/output"
	"github.com/brood/brood/procfs"
)

// GitHub cancels a step by signalling only its shell, which passes nothing on. So brood watches its callers: the
// ancestors that wait for it. If a signal ends one, nobody will wait for the final report.

// caller is an ancestor of brood that has not detached it.
type caller struct {
	id process.ID
	// blocked says that it is a shell with brood in its foreground, which only a signal can end before brood.
	blocked bool
}

// diedOf reports whether a signal has ended the caller. The status and the signal are nil if they are unknown.
func (c caller) diedOf(status *syscall.WaitStatus) (signal *int, died bool) {
	if status != nil && status.Signaled() {
		return new(int(status.Signal())), true
	}
	return nil, status == nil && c.blocked
}

// ancestor holds what tells whether a process has been detached from its parent.
type ancestor struct {
	procfs.Stat
	process.Inherited
	ignoresHUP, ignoresINT, isShell bool
}

func readAncestor(dir process.Dir) (a ancestor, err error) {
	if a.Stat, err = dir.Stat(); err != nil {
		return a, err
	}
	running, _ := program.ReadDir(dir) // Another user's process may not show its program.
	a.isShell = running.IsShell()
	if a.Inherited, err = dir.Inherited(); err != nil {
		return a, err
	}
	a.ignoresHUP, _ = dir.Ignores(syscall.SIGHUP) // The same file has just been read.
	a.ignoresINT, _ = dir.Ignores(syscall.SIGINT)
	return a, nil
}

// detaches reports whether a child is meant to outlive its parent: by setsid, by nohup, or as a job of an interactive
// shell, which gets SIGHUP if it should end.
func (parent ancestor) detaches(child ancestor) bool {
	return child.Session != parent.Session || child.ignoresHUP && !parent.ignoresHUP ||
		child.TTY != 0 && child.Group != parent.Group
}

// readAncestors returns brood and its ancestors, without init, whose end would end brood too.
func readAncestors() (chain []ancestor) {
	if !process.HasOurPIDs() {
		return nil
	}
	for pid := os.Getpid(); pid > 1; {
		a, err := process.ReadPID(pid, readAncestor)
		if err != nil || len(chain) > 0 && a.StartTicks > chain[len(chain)-1].StartTicks {
			break
		}
		chain = append(chain, a)
		pid = a.PPID
	}
	return chain
}

// callersIn returns the callers of a chain's first process, the nearest first.
func callersIn(chain []ancestor) (callers []caller) {
	inForeground := true
	for i := 1; i < len(chain) && !chain[i].detaches(chain[i-1]); i++ {
		inForeground = inForeground && !chain[i-1].ignoresINT // A script's background commands ignore SIGINT.
		callers = append(callers, caller{id: process.IDFromStat(chain[i].Stat), blocked: inForeground && chain[i].isShell})
	}
	return callers
}

// awaitCancel returns when a signal has ended one of the callers. The signal is nil if it is unknown. A caller that
// simply exits has left brood in the background, so those above it no longer count.
func awaitCancel(ctx context.Context, callers []caller) (signal *int, cancelled bool) {
	type ending struct {
		index  int
		status *syscall.WaitStatus
		err    error
	}
	endings := make(chan ending, len(callers))
	for i, c := range callers {
		go func() {
			status, err := c.id.AwaitStatus(ctx)
			endings <- ending{i, status, err}
		}()
	}
	hasEnded := func(c caller) bool { return !c.id.MayBeAlive() }
	for range callers {
		e := <-endings
		if e.err == nil && !slices.ContainsFunc(callers[:e.index], hasEnded) {
			if signal, cancelled := callers[e.index].diedOf(e.status); cancelled {
				return signal, true
			}
		}
	}
	return nil, false
}

// ownSignalDelay lets a signal that has ended a caller reach brood too, if it was sent to both.
const ownSignalDelay = 50 * time.Millisecond

// watchCallers returns a channel that gets the signal, which may be nil, once one has ended a caller.
func watchCallers(ctx context.Context) <-chan *int {
	died := make(chan *int, 1)
	go func() {
		if signal, cancelled := awaitCancel(ctx, callersIn(readAncestors())); cancelled && sleep(ctx, ownSignalDelay) {
			died <- signal
		}
	}()
	return died
}

// onCallerDeath waits for that, and then writes every output that can be written early. The command gets nothing, as
// it would not without brood.
func (j *job) onCallerDeath(ctx context.Context, died <-chan *int) {
	var signal *int
	select {
	case signal = <-died:
	case <-ctx.Done():
		return
	}
	first := j.beginCancellation(ctx)
	exited := j.hasCommandExited()
	if first && (!exited || j.canStopInGrace()) {
		stop := &build.Stop{Reason: report.Stopped{Cause: report.StoppedBySignal, Signal: signal, To: report.ToCaller}}
		j.recordStop(stop)
		j.addSnapshot(ctx, stop)
	}
	if exited {
		if first {
			j.interrupt()
		}
		j.saveAppended(ctx)
		return
	}
	j.savePart(ctx, output.Replaced|output.Appended, j.snapshot)
	// After a signal of its own, the command is about to end, and the final summary follows.
	if r := j.snapshot(ctx); first && r != nil && r.Job.Open {
		j.addStop(r)
		j.Outputs.Limits.Judge(r)
		j.Outputs.Stderr.Do(ctx, func() { j.printSummary(r) })
	}
}
