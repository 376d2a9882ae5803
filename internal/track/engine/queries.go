package engine

import (
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/procfs"
)

// Live returns every tracked process that runs, with its lineage, oldest first.
func (e *Engine) Live() ([]model.Live, error) {
	e.confirmDrivers()
	return query(e, e.model.Live)
}

// Lookup returns the running process that has this PID in a PID namespace. The namespace is given by the ID of its
// init, or by the zero ID for brood's own. If there is no such process, the error is procfs.ErrGone.
func (e *Engine) Lookup(namespace event.ID, pid int) (p model.Process, err error) {
	err = e.withLock(func() error {
		var found bool
		p, found = e.model.LookupIn(namespace, pid)
		if !found {
			return procfs.ErrGone
		}
		return nil
	})
	return p, err
}

// Lost returns how many events have been lost since the start, by cause.
func (e *Engine) Lost() ([event.Causes]uint64, error) {
	return query(e, func() [event.Causes]uint64 { return e.lost })
}

// KernelEntries counts the processes and address spaces in the BPF maps. It makes a system call for each entry.
func (e *Engine) KernelEntries() (processes, spaces int, err error) {
	err = e.withLock(func() (err error) {
		if e.kernel != nil {
			processes, spaces, err = e.kernel.Entries()
		}
		return err
	})
	return processes, spaces, err
}
