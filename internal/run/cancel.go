package run

import (
	"context"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/run/relay"
	"github.com/brood/brood/internal/view/summary"
)

// A CI runner cancels a job with a signal, and sends SIGKILL about 10 s later. These times count from that first
// signal, and make sure that the outputs are written before the kill.
const (
	chainsDueAfter   = runnerKillsAfter / 2
	graceEndsAfter   = runnerKillsAfter - 2*time.Second
	markdownDueAfter = runnerKillsAfter - time.Second
	runnerKillsAfter = 10 * time.Second
)

// snapshotTimeout is how long a signal may be delayed, so that the snapshot shows the job before it reacts.
const snapshotTimeout = 100 * time.Millisecond

// onSignal records that brood was asked to stop while the job ran, and saves a report on its current state.
func (j *job) onSignal(ctx context.Context, sig relay.Signal) {
	first := j.beginCancellation(ctx)
	stop := &build.Stop{Shared: sig.Shared, Reason: report.Stopped{
		Cause: report.StoppedBySignal, Signal: new(int(sig.Number)), To: report.ToBrood, Sender: build.ReadSender(sig.Sender),
	}}
	if first {
		j.recordStop(stop)
	}
	taken := make(chan struct{})
	go func() {
		if first {
			j.addSnapshot(ctx, stop)
		}
		close(taken)
		j.save(ctx)
	}()
	select {
	case <-taken:
	case <-time.After(snapshotTimeout):
	}
}

// onLateSignal ends the wait for the rest of the job, or for a reader.
func (j *job) onLateSignal(ctx context.Context, sig relay.Signal) {
	if j.canStopInGrace() {
		j.onSignal(ctx, sig)
	}
	j.beginCancellation(ctx)
	j.interrupt()
}

// canStopInGrace reports whether a cancellation after the command's exit stops the job. It does while brood waits for
// the other members, since the peak may be still to come.
func (j *job) canStopInGrace() bool {
	select {
	case <-j.guardsDone:
		return false
	default:
		return j.stoppedBy() == ""
	}
}

// addSnapshot gives a recorded stop the job's current state.
func (j *job) addSnapshot(ctx context.Context, stop *build.Stop) {
	snapshot := j.lookOrSnapshot(ctx, lookTimeout)
	j.updateStop(func() {
		stop.Snapshot = snapshot
		if snapshot != nil && stop.IsOwnSignal(snapshot) {
			j.cancelledAt = time.Time{} // The next signal may be a real cancellation.
		}
	})
}

// trackerTimeout is how long a signal may be delayed to ask the tracker about it.
const trackerTimeout = 500 * time.Millisecond

// commandReceived implements [relay.Command.Received].
func (j *job) commandReceived(ctx context.Context, sig syscall.Signal, since time.Time) (received, known bool) {
	snapshots := make(chan *report.Report, 1)
	go func() { snapshots <- j.snapshotWithoutHandles(ctx) }()
	select {
	case r := <-snapshots:
		at := report.MillisOf(since.Sub(j.command.forkedAt))
		// A tracker that sees signals has seen brood's own.
		if r != nil && r.Job.HasSignal(int(sig), report.ToBrood, at) {
			return r.Job.HasSignal(int(sig), report.ToCommand, at), r.Evidence.LostEvents == 0
		}
	case <-time.After(trackerTimeout):
	}
	return false, false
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
		if sleep(ctx, chainsDueAfter) {
			j.alertIfSignalIgnored(ctx)
		}
		if sleep(ctx, markdownDueAfter-time.Since(began)) {
			j.saveAppended(ctx)
		}
		if sleep(ctx, build.SignalExpiresAfter-time.Since(began)) {
			j.expireSignal(began)
		}
	}()
	return true
}

// alertIfSignalIgnored prints the chains of a cancelled job that still runs, since SIGKILL may forestall the summary.
func (j *job) alertIfSignalIgnored(ctx context.Context) {
	if j.Outputs.Quiet || j.hasCommandExited() || j.stoppedBy() != report.StoppedBySignal {
		return
	}
	r := j.snapshotWithoutHandles(ctx)
	if r == nil {
		return
	}
	j.addStop(r)
	hasHung := func(c report.Chain) bool { return c.Verdict != report.ChainProgressing }
	// The death of a caller has printed a whole summary.
	if r.Job.Stopped != nil && r.Job.Stopped.To != report.ToCaller && slices.ContainsFunc(r.Stuck, hasHung) {
		_ = summary.WriteCancelled(j.Outputs.Stderr, r, summary.StyleFor(os.Stderr)) // A queue never fails.
	}
}

// expireSignal forgets the signal if the command is still running. The command must have taken it to mean something
// else, such as a reload.
func (j *job) expireSignal(began time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.hasCommandExited() && j.cancelledAt.Equal(began) && j.stop != nil && j.stop.Reason.To == report.ToBrood {
		j.stop = nil
	}
}

// grace returns how long the rest of the job may outlive the command.
func (j *job) grace() time.Duration {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.stop != nil && j.stop.Reason.Cause.IsGuard() {
		return 0 // A guard has already terminated everything that brood may terminate.
	}
	if since := time.Since(j.cancelledAt); since < runnerKillsAfter {
		return max(min(j.Grace, graceEndsAfter-since), 0)
	}
	return j.Grace
}
