package process

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/brood/brood/procfs"
)

const pfKernelThread = 0x00200000 // PF_KTHREAD

// Entry is a row of a [Table].
type Entry struct {
	procfs.Stat
	// Parent is the current parent, or nil if that is not in the table.
	Parent   *Entry
	Children []*Entry
}

// ID returns the identity of the process.
func (p *Entry) ID() ID { return IDFromStat(p.Stat) }

// Table holds the live processes that one scan of /proc found, without kernel threads.
type Table struct {
	// All is ordered by PID.
	All []*Entry
	// Denied counts the processes that /proc lists but does not let brood read.
	Denied int
	// Errors holds the other errors from reading a process.
	Errors []error

	byPID map[int]*Entry
}

// ReadTable reads every process.
func ReadTable() (*Table, error) {
	pids, err := procfs.Default().PIDs()
	if err == nil && len(pids) == 0 {
		err = errors.New("/proc shows no process: is it mounted?")
	}
	if err != nil {
		return nil, err
	}
	return readTable(pids, func(ID) bool { return true }), nil
}

// ReadTableOf reads only the given processes.
func ReadTableOf(ids []ID) *Table {
	var pids []int
	wanted := map[ID]bool{}
	for _, id := range ids {
		pids = append(pids, id.PID)
		wanted[id] = true
	}
	slices.Sort(pids)
	return readTable(slices.Compact(pids), func(id ID) bool { return wanted[id] })
}

func readTable(pids []int, isWanted func(ID) bool) *Table {
	t := &Table{byPID: make(map[int]*Entry, len(pids))}
	for _, pid := range pids {
		stat, err := procfs.Default().Stat(pid)
		switch {
		case errors.Is(err, procfs.ErrGone):
		case errors.Is(err, fs.ErrPermission):
			t.Denied++
		case err != nil:
			t.Errors = append(t.Errors, err)
		case !stat.Ended() && stat.Flags&pfKernelThread == 0 && isWanted(IDFromStat(stat)):
			p := &Entry{Stat: stat}
			t.All = append(t.All, p)
			t.byPID[pid] = p
		}
	}
	for _, p := range t.All {
		// A parent that seems younger than its child is another process, which reused the PID during the scan.
		if parent := t.byPID[p.PPID]; parent != nil && parent != p && parent.StartTicks <= p.StartTicks {
			p.Parent = parent
			parent.Children = append(parent.Children, p)
		}
	}
	return t
}

// ByPID returns the process that has a PID, or nil.
func (t *Table) ByPID(pid int) *Entry { return t.byPID[pid] }

// Find returns the process with this identity, or nil.
func (t *Table) Find(id ID) *Entry {
	if p := t.byPID[id.PID]; p != nil && p.StartTicks == id.StartTicks {
		return p
	}
	return nil
}

// ReadAncestry returns a process and then its ancestors, as far as they can be
// read. It reads no other process.
func ReadAncestry(pid int) (chain []procfs.Stat) {
	for pid > 0 && !slices.ContainsFunc(chain, func(s procfs.Stat) bool { return s.PID == pid }) {
		stat, err := procfs.Default().Stat(pid)
		if err != nil {
			break
		}
		chain = append(chain, stat)
		pid = stat.PPID
	}
	return chain
}

// IsInitName reports whether a process name is that of the init of a host or of a user's session.
func IsInitName(name string) bool { return name == "systemd" || name == "init" }

// IsContainerInitName reports whether a name is that of a program which runs one command in a container, and inherits
// its orphans.
func IsContainerInitName(name string) bool {
	return slices.Contains([]string{"tini", "tini-static", "docker-init", "dumb-init", "catatonit", "podman-init"}, name)
}
