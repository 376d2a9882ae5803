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

// Look returns a brief snapshot of the open job, with what its members do. If ctx ends first, the result has what was
// read by then.
func (j *Job) Look(ctx context.Context, opts LookOptions) (*Look, error) {
	var since *wait.Baseline
	if opts.Watch > 0 {
		var members []process.ID
		err := j.whileOpen(func() {
			for _, id := range j.job.LiveIDs() {
				members = append(members, process.IDFromEvent(id))
			}
		})
		if err != nil {
			return nil, err
		}
		since = wait.ReadBaseline(members)
		select {
		case <-time.After(opts.Watch):
		case <-ctx.Done():
		case <-j.closed:
		}
	}
	snapshot, err := j.BriefSnapshot()
	if err != nil {
		return nil, err
	}
	look := j.lookAt(ctx, snapshot, opts, since)
	if look.AllMarks == nil && len(look.SocketTimes) > 0 && opts.Watch > 0 {
		// A test that is long over may have opened a port. If the job has been closed, that test stays unknown.
		_ = j.whileOpen(func() { look.AllMarks = j.job.Snapshot(process.Now()).Marks })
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
