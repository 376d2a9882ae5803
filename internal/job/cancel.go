package job

import (
	"context"
	"syscall"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
)

// A runner that cancels a step sends SIGKILL 10 s after its first signal. These count from that signal.
const (
	lastGrace  = 8 * time.Second
	lastAppend = 9 * time.Second
	// A command that lives on for this long took the signal for something else, such as a reload.
	outlived = time.Minute
)

// lookPatience is how long a signal is held back, so that the report shows the job before it reacts.
const lookPatience = 100 * time.Millisecond

// onSignal notes that brood was asked to stop while the command ran, and saves the job as it stands.
func (j *running) onSignal(ctx context.Context, sig syscall.Signal) {
	first := j.startCountdown(ctx)
	noted := make(chan struct{})
	go func() {
		if first {
			j.noteSignal(ctx, sig)
		}
		close(noted)
		j.save(ctx)
	}()
	select {
	case <-noted:
	case <-time.After(lookPatience):
	}
}

func (j *running) noteSignal(ctx context.Context, sig syscall.Signal) {
	why := report.Stopped{Cause: report.StoppedBySignal, Signal: new(int(sig))}
	j.noteStop(build.Stop{Why: why})
	then := j.look(ctx)
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.stop != nil && j.stop.Why.Signal == why.Signal {
		j.stop.Then = then
	}
}

// startCountdown has the files that can be written only once written in time. It
// reports whether this is the first signal.
func (j *running) startCountdown(ctx context.Context) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.signalled.IsZero() {
		return false
	}
	j.signalled = time.Now()
	go func() {
		if sleep(ctx, lastAppend) {
			j.appendEarly(ctx)
		}
		if sleep(ctx, outlived-lastAppend) {
			j.forgetSignal()
		}
	}()
	return true
}

func (j *running) forgetSignal() {
	select {
	case <-j.ended:
		return
	default:
	}
	j.files.allowAppend()
	j.mu.Lock()
	defer j.mu.Unlock()
	j.signalled = time.Time{}
	if j.stop != nil && j.stop.Why.Cause == report.StoppedBySignal {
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
	if since := time.Since(j.signalled); since < lastAppend {
		return max(min(j.Grace, lastGrace-since), 0)
	}
	return j.Grace
}
