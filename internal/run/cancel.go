package run

import (
	"context"
	"syscall"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
)

// These count from the first signal of a cancellation.
const (
	graceEndsAfter     = 8 * time.Second
	markdownDueAfter   = 9 * time.Second
	runnerKillsAfter   = 10 * time.Second
	signalExpiresAfter = time.Minute
)

// lookPatience is how long a signal is held back, so that the report shows the job before it reacts.
const lookPatience = 100 * time.Millisecond

// onSignal notes that brood was asked to stop while the command ran, and saves the job as it stands.
func (j *running) onSignal(ctx context.Context, sig syscall.Signal) {
	first := j.beginCancellation(ctx)
	why := report.Stopped{Cause: report.StoppedBySignal, Signal: new(int(sig))}
	if first {
		j.noteStop(build.Stop{Why: why})
	}
	looked := make(chan struct{})
	go func() {
		if first {
			j.noteLook(why, j.look(ctx))
		}
		close(looked)
		j.save(ctx)
	}()
	select {
	case <-looked:
	case <-time.After(lookPatience):
	}
}

// noteLook adds a look to the stop that it was taken for.
func (j *running) noteLook(why report.Stopped, then *report.Report) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.stop != nil && j.stop.Why.Signal == why.Signal {
		j.stop.Then = then
	}
}

// beginCancellation has the Markdown written before a runner would send SIGKILL. It
// reports false for a signal that belongs to a cancellation which is under way.
func (j *running) beginCancellation(ctx context.Context) bool {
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

// expireSignal assumes that a command which still runs took the signal for something else, such as a reload.
func (j *running) expireSignal(began time.Time) {
	select {
	case <-j.commandEnded:
		return
	default:
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.cancelledAt.Equal(began) && j.stop != nil && j.stop.Why.Cause == report.StoppedBySignal {
		j.stop = nil
	}
}

// grace is how long the rest of the job may outlive the command.
func (j *running) grace() time.Duration {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.stop != nil && j.stop.Why.Cause != report.StoppedBySignal {
		return 0 // brood has ended all that it may.
	}
	if since := time.Since(j.cancelledAt); since < runnerKillsAfter {
		return max(min(j.Grace, graceEndsAfter-since), 0)
	}
	return j.Grace
}
