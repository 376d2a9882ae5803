package engine

import (
	"sync/atomic"
	"time"

	"github.com/brood/brood/internal/linux/cgroup"
	"github.com/brood/brood/internal/linux/host"
	"github.com/brood/brood/internal/track/event"
)

// watchRefusals is for a new job. The hook taxes the whole host, so it is attached only while a job is open.
func (j *Job) watchRefusals(pid int) {
	if e := j.engine; e.kernel != nil {
		err := e.kernel.WatchRefusals()
		if err != nil {
			e.opts.Log.Warn().Err(err).Msg("refused resources cannot be seen")
		}
		j.seesRefusals = err == nil
	}
	if !j.seesRefusals {
		j.refusedTasks = cgroup.CountTaskRefusals(pid)
	}
}

func (e *Engine) ignoreRefusalsIfIdle() {
	if len(e.jobs) == 0 {
		e.fail(e.kernel.IgnoreRefusals())
	}
}

// Refusal adds what only the file system can tell about a full disk.
func (s *sink) Refusal(r event.Refusal) {
	if r.Limit == event.MappedFileLimit && r.Value > 0 {
		r.Limit = event.SpaceLimit // The file is in a tmpfs of that size, where no I/O can fail.
	}
	switch {
	case !s.IsMember(r.Process):
	case r.Limit == event.MappedFileLimit:
		if disk := s.engine.disks.findFull(r.MountPoint, r.MountNamespace); !disk.LacksSpace {
			return
		}
		r.Limit = event.SpaceLimit
	case r.Limit == event.SpaceLimit && r.Path != "":
		disk := s.engine.disks.findFull(r.Path, r.MountNamespace)
		r.MountPoint = disk.MountPoint
		if disk.LacksInodes {
			r.Limit = event.InodeLimit
		}
	}
	s.Model.Refusal(r)
}

const diskTimeout = 250 * time.Millisecond

// diskFinder keeps a file system that hangs from holding up the engine, which waits with its lock held.
type diskFinder struct {
	find func(path string) host.FullDisk
	// isBusy says that a search is still going on. No other begins until it has ended.
	isBusy atomic.Bool
}

// findFull returns the zero value unless the path is in brood's own mount namespace, and on a disk that is full now.
func (f *diskFinder) findFull(path string, namespace uint64) host.FullDisk {
	if path == "" || f.isBusy.Swap(true) {
		return host.FullDisk{}
	}
	found := make(chan host.FullDisk, 1)
	go func() {
		var disk host.FullDisk
		if host.IsOwnMountNamespace(namespace) {
			disk = f.find(path)
		}
		f.isBusy.Store(false)
		found <- disk
	}()
	select {
	case disk := <-found:
		return disk
	case <-time.After(diskTimeout):
		return host.FullDisk{}
	}
}
