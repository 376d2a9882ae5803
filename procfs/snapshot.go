package procfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
)

// Options chooses what [FS.Sample] and [FS.Tree] read beyond RSS and private
// memory.
type Options struct {
	PSS bool // also gives each [Footprint]; see [Process.PSS] for its cost
}

// Memory is what a process holds, or several together. Nil means unknown.
type Memory struct {
	RSSBytes     *uint64 // VmRSS; a sum counts a shared page once for each process
	PrivateBytes *uint64 // anonymous RSS plus swap
	PSSBytes     *uint64 // nil unless asked for
}

// Sample is one process of a [Snapshot]. A process that is not resident has no
// figures, and adds nothing to the totals.
type Sample struct {
	PID        int
	PPID       int     // 0 if unknown or outside this /proc
	StartTicks *uint64 // nil if unknown
	Name       string  // arbitrary bytes, chosen by the process
	Memory
	// Unreadable is true if the caller may not read some of the process's files.
	// What could be read is filled in.
	Unreadable bool
	// Footprint has no figures unless PSS was asked for.
	Footprint Footprint
}

// Snapshot is the memory of some processes, read one after the other.
type Snapshot struct {
	// Members are in the caller's order for a set. For a tree the root is
	// first, and each process is followed by its descendants, by ascending PID.
	Members []Sample
	// Total sums the members. A figure is nil if this /proc does not give it
	// for some resident member, or if all that would add to it are unreadable.
	Total Memory
	// Unplaced lists processes that the caller may not read, and so may or may
	// not be in the tree.
	Unplaced []int
	// Complete is false if a member is unreadable or a process unplaced. The
	// totals are then lower bounds.
	Complete bool
}

func newSnapshot(members []Sample, unplaced []int, opts Options) (Snapshot, error) {
	s := Snapshot{Members: members, Unplaced: unplaced, Complete: len(unplaced) == 0}
	for i := range members {
		s.Complete = s.Complete && !members[i].Unreadable
	}
	var rssErr, privateErr, pssErr error
	s.Total.RSSBytes, rssErr = total(members, func(m *Sample) *uint64 { return m.RSSBytes })
	s.Total.PrivateBytes, privateErr = total(members, func(m *Sample) *uint64 { return m.PrivateBytes })
	if opts.PSS {
		s.Total.PSSBytes, pssErr = total(members, func(m *Sample) *uint64 { return m.PSSBytes })
	}
	if err := cmp.Or(rssErr, privateErr, pssErr); err != nil {
		return Snapshot{}, err
	}
	return s, nil
}

// total sums one figure of the members. See the Total of [Snapshot] for when it is nil.
func total(members []Sample, figure func(*Sample) *uint64) (*uint64, error) {
	var sum uint64
	var counted, denied, absent bool
	for i := range members {
		m := &members[i]
		switch n := figure(m); {
		case n != nil:
			var ok bool
			if sum, ok = add(sum, *n); !ok {
				return nil, &OverflowError{m.PID}
			}
			counted = true
		case m.Unreadable:
			denied = true
		case m.RSSBytes != nil:
			absent = true
		}
	}
	if absent || denied && !counted {
		return nil, nil
	}
	return &sum, nil
}

// sample measures p. With an error, it still returns what it had read.
func (p *Process) sample(l lineage, opts Options) (Sample, error) {
	s := Sample{PID: p.pid, PPID: l.ppid, StartTicks: new(l.startTicks), Name: l.name}
	var err error
	s.Memory, err = p.memory()
	if err != nil || s.RSSBytes == nil || !opts.PSS {
		return s, err
	}
	rollup, err := p.Rollup()
	if _, ended := errors.AsType[*NotResidentError](err); ended {
		s.Memory = Memory{}
		return s, nil
	}
	if err != nil {
		return s, err
	}
	s.PSSBytes = &rollup.Bytes
	s.Footprint, err = newFootprint(p.pid, rollup)
	return s, err
}

func (p *Process) memory() (Memory, error) {
	return fromLiveThread(p, "status", func(f file) (Memory, bool, error) {
		memory, err := parseFile(f, parseMemory)
		return memory, memory.RSSBytes != nil, err
	})
}

// rejectThread fails if p was opened by the ID of a thread other than the main
// one. /proc opens such an ID, and shows the whole process's memory for it.
func (p *Process) rejectThread() error {
	parse := func(data []byte) (int, error) { return parseThreadGroup(data, p.pid), nil }
	group, err := parseFile(p.file("status"), parse)
	if err == nil && group != 0 {
		return fmt.Errorf("process %d: %w: it is a thread of process %d", p.pid, ErrGone, group)
	}
	return nil // The next read of status reports any error in it.
}

func isDenied(err error) bool { return errors.Is(err, fs.ErrPermission) }
