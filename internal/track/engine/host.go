package engine

import (
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/procfs"
)

// Live returns every tracked process that runs, with its lineage, oldest first.
func (e *Engine) Live() (live []model.Live, err error) {
	e.proveDrivers()
	err = e.do(func() error {
		live = e.model.Live()
		return nil
	})
	return live, err
}

// Lookup returns the running process that has a number in the PID namespace of an
// init, or in brood's for the zero ID. If there is none, the error is procfs.ErrGone.
func (e *Engine) Lookup(namespace event.ID, pid int) (p model.Process, err error) {
	err = e.do(func() error {
		var found bool
		if p, found = e.model.LookupIn(namespace, pid); !found {
			return procfs.ErrGone
		}
		return nil
	})
	return p, err
}

// Lost returns how many events have been lost since the start, by cause.
func (e *Engine) Lost() (lost [event.Causes]uint64, err error) {
	err = e.do(func() error {
		lost = e.lost
		return nil
	})
	return lost, err
}

// KernelEntries counts the processes and address spaces in the BPF maps. It
// costs a system call for each.
func (e *Engine) KernelEntries() (processes, spaces int, err error) {
	err = e.do(func() (err error) {
		if e.kernel != nil {
			processes, spaces, err = e.kernel.Entries()
		}
		return err
	})
	return processes, spaces, err
}

func (e *Engine) onExit(p model.Process, jobs []*model.Job) {
	if e.opts.OnExit != nil {
		e.opts.OnExit(p, model.Memberships(jobs))
	}
	for _, job := range jobs {
		if job.Open() && job.Root() == p.ID {
			close(e.jobs[job].rootEnded)
		}
	}
}

// noteEmptied waits for the end of a batch: a poll finds the orphans of a
// member only after its exit.
func (e *Engine) noteEmptied() {
	for job, j := range e.jobs {
		if job.Empty() && !j.IsEmpty() {
			close(j.emptied)
		}
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
