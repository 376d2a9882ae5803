package engine

import (
	"time"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/daemon"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
)

// Daemon is a process outside the job that may have worked for it.
type Daemon = daemon.Daemon

// The job's directories are polled often at first, since most commands change theirs at once.
const (
	firstFollow = 5 * time.Millisecond
	lastFollow  = time.Second
)

// readDaemons reads the daemons that a job could use. anchor is as for register. It reads much of /proc, and so must
// run without the lock. The result is nil under Procfs, where a peak has no upper bound that they could raise.
func (e *Engine) readDaemons(spec model.Spec, anchor int) *daemon.Watch {
	if e.opts.Source == Procfs {
		return nil
	}
	watch, err := daemon.Start(e.self, anchor, process.IDFromEvent(spec.Namespace))
	if err != nil {
		e.opts.Log.Debug().Err(err).Msg("cannot look for daemons")
	}
	return watch
}

// watchDaemons hands the result of readDaemons to a job that has just been registered. It needs the lock.
func (j *Job) watchDaemons(watch *daemon.Watch) {
	if watch == nil {
		return
	}
	j.daemons = watch
	for _, id := range j.job.LiveIDs() {
		watch.Exclude(process.IDFromEvent(id))
	}
	go j.followDirectories()
}

// followDirectories keeps the job's workspace up to date until the job is closed. No event tells of a chdir. After
// the first moments it follows the batches of events, so that an idle job costs nothing.
func (j *Job) followDirectories() {
	var root event.ID
	var last time.Time
	for pause := firstFollow; ; pause = min(2*pause, lastFollow) {
		var early <-chan time.Time
		batches := j.batches
		if pause < lastFollow {
			early, batches = time.After(pause), nil
		}
		select {
		case <-j.closed:
			return
		case <-j.engine.closed:
			return
		case <-early:
		case <-batches:
			if time.Since(last) < lastFollow/2 {
				continue
			}
		}
		last = time.Now()
		if root == (event.ID{}) {
			_ = j.whileOpen(func() { root = j.job.Root() }) // If the job is closed, the next round ends the loop.
		}
		j.daemons.Follow(process.IDFromEvent(root))
	}
}

// grownDaemons returns the daemons for a snapshot that was taken after the given time.
func (j *Job) grownDaemons(s *Snapshot, after event.Time) []Daemon {
	if j.daemons == nil {
		return nil
	}
	var members []process.ID
	for i := range s.Processes {
		if p := &s.Processes[i]; !p.Ended {
			members = append(members, process.IDFromEvent(p.ID))
		}
	}
	j.daemons.Follow(process.IDFromEvent(s.Root))
	return j.daemons.Grown(members, after)
}
