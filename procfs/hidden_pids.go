package procfs

import (
	"errors"
	"io/fs"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// hiddenPIDs finds the members of a tree that hidepid hides from the caller, by
// reading each member's list of children. Without it, any other user's process
// would make a tree incomplete under hidepid=1, and a setuid child would be
// missed under hidepid=2. A nil *hiddenPIDs finds nothing.
type hiddenPIDs struct {
	tree    *treeScan
	placed  map[int]bool // the root, and the hidden members found so far
	partial bool         // some member's children are unknown
}

// newHiddenPIDs returns nil if nothing seems hidden, or if the kernel has no "children" files.
func (t *treeScan) newHiddenPIDs() *hiddenPIDs {
	if _, seesInit := slices.BinarySearch(t.listed, 1); seesInit && len(t.unplaced) == 0 {
		return nil
	}
	var mount unix.Statfs_t
	if unix.Fstatfs(t.procRoot, &mount) != nil || mount.Type != unix.PROC_SUPER_MAGIC {
		return nil // In a copy of /proc, a listed child that is absent has ended, and is not hidden.
	}
	h := &hiddenPIDs{tree: t, placed: map[int]bool{t.top.PID: true}}
	if _, err := h.childrenOfThread(t.top.PID, t.top.PID); err != nil {
		return nil
	}
	return h
}

// childrenOf returns the children of parent that the scan could not see.
func (h *hiddenPIDs) childrenOf(parent *node) []*node {
	if h == nil {
		return nil
	}
	var hidden []*node
	for _, pid := range h.listChildren(parent) {
		// A child that has just been reaped cannot be opened either, but
		// a second reading of the list no longer has it.
		if !h.placed[pid] && h.isHidden(pid) && slices.Contains(h.listChildren(parent), pid) {
			h.placed[pid] = true
			hidden = append(hidden, &node{Sample: Sample{PID: pid, PPID: parent.PID}, err: fs.ErrPermission})
		}
	}
	return hidden
}

func (h *hiddenPIDs) isHidden(pid int) bool {
	if _, listed := slices.BinarySearch(h.tree.listed, pid); listed {
		_, unplaced := slices.BinarySearch(h.tree.unplaced, pid)
		return unplaced
	}
	_, err := readLineage(h.file(pid, "stat"))
	return isDenied(err) || errors.Is(err, ErrGone)
}

func (h *hiddenPIDs) listChildren(parent *node) []int {
	var children []int
	threads, err := listIDs(h.tree.procRoot, strconv.Itoa(parent.PID)+"/task")
	h.recordError(err)
	for _, tid := range threads {
		pids, err := h.childrenOfThread(parent.PID, tid)
		h.recordError(err)
		children = append(children, pids...)
	}
	return children
}

func (h *hiddenPIDs) recordError(err error) {
	if err != nil && !errors.Is(err, ErrGone) && !errors.Is(err, fs.ErrNotExist) {
		h.partial = true
	}
}

func (h *hiddenPIDs) childrenOfThread(pid, tid int) ([]int, error) {
	f := h.file(pid, "task/"+strconv.Itoa(tid)+"/children")
	return parseFile(f, func(data []byte) ([]int, error) { return parsePIDList("a child", data) })
}

func (h *hiddenPIDs) file(pid int, name string) file {
	return file{dir: h.tree.procRoot, prefix: strconv.Itoa(pid) + "/", name: name, pid: pid}
}

// stillUnplaced returns the unreadable processes that may still be members.
func (h *hiddenPIDs) stillUnplaced(unplaced []int) []int {
	if h == nil {
		return unplaced
	}
	return slices.DeleteFunc(unplaced, func(pid int) bool { return h.placed[pid] || !h.partial })
}
