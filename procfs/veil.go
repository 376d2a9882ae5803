package procfs

import (
	"errors"
	"io/fs"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// veil places the processes that hidepid keeps from the caller, by asking the
// members for their children. Without that, any other user's process would
// make a tree incomplete under hidepid=1, and a setuid child would be missed
// in silence under hidepid=2. A nil veil hides nothing.
type veil struct {
	pass    *treePass
	placed  map[int]bool
	partial bool // some member's children are unknown
}

// newVeil returns nil if nothing seems hidden, or the kernel lists no children.
func (t *treePass) newVeil() *veil {
	if _, seesInit := slices.BinarySearch(t.listed, 1); seesInit && len(t.unplaced) == 0 {
		return nil
	}
	var mount unix.Statfs_t
	if unix.Fstatfs(t.procRoot, &mount) != nil || mount.Type != unix.PROC_SUPER_MAGIC {
		return nil // in a copy, a child that is listed and absent has just vanished
	}
	v := &veil{pass: t, placed: map[int]bool{t.top.PID: true}}
	if _, err := v.childrenOfThread(t.top.PID, t.top.PID); err != nil {
		return nil
	}
	return v
}

// childrenOf returns the children of parent that the scan could not see.
func (v *veil) childrenOf(parent *node) []*node {
	if v == nil {
		return nil
	}
	var hidden []*node
	for _, pid := range v.list(parent) {
		// A child that has just been collected cannot be opened either, but
		// then it has also left the list.
		if !v.placed[pid] && v.isHidden(pid) && slices.Contains(v.list(parent), pid) {
			v.placed[pid] = true
			hidden = append(hidden, &node{Sample: Sample{PID: pid, PPID: parent.PID}, err: fs.ErrPermission})
		}
	}
	return hidden
}

func (v *veil) isHidden(pid int) bool {
	if _, listed := slices.BinarySearch(v.pass.listed, pid); listed {
		_, unplaced := slices.BinarySearch(v.pass.unplaced, pid)
		return unplaced
	}
	_, err := readLineage(file{v.pass.procRoot, strconv.Itoa(pid) + "/", "stat", pid})
	return isDenied(err) || errors.Is(err, ErrGone)
}

func (v *veil) list(parent *node) []int {
	var children []int
	threads, err := listIDs(v.pass.procRoot, strconv.Itoa(parent.PID)+"/task")
	v.note(err)
	for _, tid := range threads {
		pids, err := v.childrenOfThread(parent.PID, tid)
		v.note(err)
		children = append(children, pids...)
	}
	return children
}

func (v *veil) note(err error) {
	if err != nil && !errors.Is(err, ErrGone) && !errors.Is(err, fs.ErrNotExist) {
		v.partial = true
	}
}

func (v *veil) childrenOfThread(pid, tid int) ([]int, error) {
	f := file{v.pass.procRoot, strconv.Itoa(pid) + "/", "task/" + strconv.Itoa(tid) + "/children", pid}
	return parseFile(f, func(data []byte) ([]int, error) { return parsePIDList("a child", data) })
}

// stillUnplaced returns those of unplaced that may yet be members.
func (v *veil) stillUnplaced(unplaced []int) []int {
	if v == nil {
		return unplaced
	}
	return slices.DeleteFunc(unplaced, func(pid int) bool { return v.placed[pid] || !v.partial })
}
