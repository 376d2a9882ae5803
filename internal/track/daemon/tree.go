package daemon

import (
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/procfs"
)

// reading is the state of one process at one time.
type reading struct {
	procfs.Stat
	// Status has no sizes for a zombie, or if only the stat was read.
	procfs.Status
	// written is the bytes that it has written to anything but a disk, which may be to tmpfs.
	written uint64
	// sharesPages is set for both sides of a fork without an exec. They can copy pages without a rise in RSS.
	sharesPages bool
	// hidesChildren says that its children cannot be listed, or leave no trace in its stat when they end.
	hidesChildren bool
}

// tree holds the readings of a daemon and its descendants.
type tree map[process.ID]*reading

// readTree reads a daemon and those of its descendants that belong to the owner. It leaves out the processes in seen,
// and adds the others to it. The tree is empty if the daemon is gone.
func readTree(root process.ID, o owner, seen map[process.ID]bool) tree {
	type visit struct {
		pid    int
		parent *reading
	}
	t := tree{}
	for queue := []visit{{pid: root.PID}}; len(queue) > 0; queue = queue[1:] {
		parent := queue[0].parent
		r, children, err := readProcess(queue[0].pid)
		id := process.IDFromStat(r.Stat)
		// Root may know of a worker that has changed its user.
		if err != nil || seen[id] || parent == nil && id != root || o.uid != 0 && r.UID != o.uid {
			continue
		}
		if parent != nil && process.IsForked(r.Stat) {
			r.sharesPages = true
			parent.sharesPages = true
		}
		seen[id] = true
		t[id] = r
		for _, pid := range children {
			queue = append(queue, visit{pid, r})
		}
	}
	return t
}

// rereadReaped adds the children that were reaped while the tree was read. Counting one twice only widens a bound.
func (t tree) rereadReaped() {
	for id, r := range t {
		if _, stat := id.State(); stat != nil {
			r.ReapedFaults = stat.ReapedFaults
		}
	}
}

func readProcess(pid int) (r *reading, children []int, err error) {
	r = &reading{}
	children, err = process.ReadPID(pid, func(dir process.Dir) (children []int, err error) {
		if r.Stat, err = dir.Stat(); err != nil {
			return nil, err
		}
		if r.Status, err = dir.Status(); err != nil || r.Ended() {
			return nil, err
		}
		r.written = readWritten(dir)
		children, err = dir.Children()
		r.hidesChildren = err != nil || ignoresChildren(dir)
		return children, nil
	})
	return r, children, err
}

// readWritten includes the children that have been reaped. It returns 0 on a kernel that does not count writes.
func readWritten(dir process.Dir) uint64 {
	counts, _ := dir.Read("io")
	all, _ := process.KeyedNumber(string(counts), "wchar:", "")
	toDisk, _ := process.KeyedNumber(string(counts), "write_bytes:", "")
	return minus(all, toDisk)
}

// ignoresChildren reports whether a process ignores SIGCHLD. The kernel then discards its children's counts.
func ignoresChildren(dir process.Dir) bool {
	status, _ := dir.Read("status") // If this fails, the line is missing.
	words, err := process.KeyedLine(string(status), "SigIgn:")
	if err != nil {
		return true
	}
	ignored, err := strconv.ParseUint(words[0], 16, 64)
	return err != nil || ignored&(1<<(unix.SIGCHLD-1)) != 0
}
