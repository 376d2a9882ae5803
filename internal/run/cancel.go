package run

import (
	"context"
	"syscall"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
)

// A CI runner cancels a job with a signal, and sends SIGKILL about 10 s later. These times count from that first
// signal, and make sure that the outputs are written before the kill.
const (
	graceEndsAfter     = runnerKillsAfter - 2*time.Second
	markdownDueAfter   = runnerKillsAfter - time.Second
	runnerKillsAfter   = 10 * time.Second
	signalExpiresAfter = time.Minute
)

// snapshotTimeout is how long a signal may be delayed, so that the snapshot shows the job before it reacts.
const snapshotTimeout = 100 * time.Millisecond

// onSignal records that brood was asked to stop while the command ran, and saves a report on the job's current
// state.
func (j *job) onSignal(ctx context.Context, sig syscall.Signal) {
	first := j.beginCancellation(ctx)
	reason := report.Stopped{Cause: report.StoppedBySignal, Signal: new(int(sig))}
	if first {
		j.recordStop(build.Stop{Reason: reason})
	}
	taken := make(chan struct{})
	go func() {
		if first {
			j.recordSnapshot(reason, j.snapshot(ctx))
		}
		close(taken)
		j.save(ctx)
	}()
	select {
	case <-taken:
	case <-time.After(snapshotTimeout):
	}
}

// recordSnapshot adds a snapshot to the stop that it was taken for, unless another stop has replaced that one.
func (j *job) recordSnapshot(reason report.Stopped, snapshot *report.Report) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.stop != nil && j.stop.Reason.Signal == reason.Signal {
		j.stop.Snapshot = snapshot
	}
}

// beginCancellation schedules the Markdown to be written before a runner would send SIGKILL. It returns false if a
// cancellation is in progress already.
func (j *job) beginCancellation(ctx context.Context) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if time.Since(j.cancelledAt) < runnerKillsAfter {
		return false
	}
	began := time.Now()
	j.cancelledAt = began
	go func() {
		if sleep(ctx, markdownDueAfter) {
			j.saveAppended(ctx)
		}
		if sleep(ctx, signalExpiresAfter-time.Since(began)) {
			j.expireSignal(began)
		}
	}()
	return true
}

// expireSignal forgets the signal if the command is still running. The command must have taken it to mean something
// else, such as a reload.
func (j *job) expireSignal(began time.Time) {
	select {
	case <-j.commandExited:
		return
	default:
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.cancelledAt.Equal(began) && j.stop != nil && j.stop.Reason.Cause == report.StoppedBySignal {
		j.stop = nil
	}
}

// grace returns how long the rest of the job may outlive the command.
func (j *job) grace() time.Duration {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.stop != nil && j.stop.Reason.Cause != report.StoppedBySignal {
		return 0 // A guard has already terminated everything that brood may terminate.
	}
	if since := time.Since(j.cancelledAt); since < runnerKillsAfter {
		return max(min(j.Grace, graceEndsAfter-since), 0)
	}
	return j.Grace
}
