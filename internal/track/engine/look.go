package engine

import (
	"context"
	"time"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/linux/wait"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
)

// LookOptions adjusts a [Look]. The zero value takes no longer than it must.
type LookOptions struct {
	// Watch is how long [Job.Look] measures the members' CPU time.
	Watch time.Duration
	// Viewer and Outputs are as in [wait.Options].
	Viewer  *wait.Viewer
	Outputs []string
}

// Look is a snapshot with what its live members do.
type Look struct {
	*Snapshot
	// Activities lacks the members that ended meanwhile.
	Activities map[process.ID]wait.Activity
	// SocketTimes has when each TCP socket was opened, by its inode. It is nil under Procfs.
	SocketTimes map[uint64]event.Time
	// AllMarks includes those that a brief snapshot leaves out. It is nil if there was no time to copy them.
	AllMarks []model.Mark
}

// Look returns a brief snapshot of the open job, with what its members do. If time runs out, it returns what it has
// read, a little before ctx ends.
func (j *Job) Look(ctx context.Context, opts LookOptions) (*Look, error) {
	since, err := j.Watch(ctx, opts.Watch)
	if err != nil {
		return nil, err
	}
	return j.LookSince(ctx, since, opts)
}

// Watch is the first half of [Job.Look]. It notes the members' CPU time, and lets the given time pass. For no time it
// returns nil.
func (j *Job) Watch(ctx context.Context, watch time.Duration) (*wait.Baseline, error) {
	if watch <= 0 {
		return nil, nil
	}
	var members []process.ID
	err := j.whileOpen(func() {
		for _, id := range j.job.LiveIDs() {
			members = append(members, process.IDFromEvent(id))
		}
	})
	if err != nil {
		return nil, err
	}
	since := wait.ReadBaseline(members)
	select {
	case <-time.After(watch):
	case <-ctx.Done():
	case <-j.closed:
	}
	return since, nil
}

// LookSince is the second half of [Job.Look], which needs the memory.
func (j *Job) LookSince(ctx context.Context, since *wait.Baseline, opts LookOptions) (*Look, error) {
	snapshot, err := j.BriefSnapshot()
	if err != nil {
		return nil, err
	}
	look := j.lookAt(ctx, snapshot, opts, since)
	if look.AllMarks == nil && len(look.SocketTimes) > 0 && since != nil {
		// A test that is long over may have opened a port. If the job has been closed, that test stays unknown.
		_ = j.whileOpen(func() { look.AllMarks = j.job.Snapshot(j.engine.now).Marks })
	}
	return look, nil
}

// LookAt adds what its live members do to a snapshot that was just taken, even the job's last. It does not watch them.
func (j *Job) LookAt(ctx context.Context, snapshot *Snapshot, opts LookOptions) *Look {
	return j.lookAt(ctx, snapshot, opts, nil)
}

func (j *Job) lookAt(ctx context.Context, snapshot *Snapshot, opts LookOptions, since *wait.Baseline) *Look {
	var members []process.ID
	for i := range snapshot.Processes {
		if p := &snapshot.Processes[i]; !p.Ended {
			members = append(members, process.IDFromEvent(p.ID))
		}
	}
	if deadline, ok := ctx.Deadline(); ok {
		// The rest of the time is for making a report of what has been read.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)*3/4)
		defer cancel()
	}
	look := &Look{Snapshot: snapshot}
	look.Activities = wait.Read(ctx, members, wait.Options{Since: since, Viewer: opts.Viewer, Outputs: opts.Outputs})
	if snapshot.OmittedMarks == 0 {
		look.AllMarks = snapshot.Marks
	}
	if j.engine.kernel != nil && look.hasSockets() {
		// If this fails, the sockets have no times.
		_ = j.engine.withLock(func() (err error) {
			look.SocketTimes, err = j.engine.kernel.SocketTimes()
			return err
		})
	}
	return look
}

func (l *Look) hasSockets() bool {
	for _, activity := range l.Activities {
		for i := range activity.Waits {
			if activity.Waits[i].Socket != 0 {
				return true
			}
		}
	}
	return false
}
