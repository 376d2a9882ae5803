package process

import (
	"errors"
	"io/fs"
	"strconv"
	"strings"
)

// Children returns the PIDs of the children of all the process's threads, with the zombies. It fails on a kernel
// without CONFIG_PROC_CHILDREN.
func (d Dir) Children() ([]int, error) {
	threads, err := d.list("task")
	var all []int
	for _, name := range threads {
		thread, _ := strconv.Atoi(name)
		children, err := d.ChildrenOfThread(thread)
		if hasEnded := errors.Is(err, fs.ErrNotExist) && thread != d.PID(); err != nil && !hasEnded {
			return nil, err
		}
		all = append(all, children...)
	}
	return all, err
}

// ChildrenOfThread is like [Dir.Children], for one thread.
func (d Dir) ChildrenOfThread(thread int) (children []int, err error) {
	content, err := d.Read("task/" + strconv.Itoa(thread) + "/children")
	for word := range strings.FieldsSeq(string(content)) {
		if pid, err := strconv.Atoi(word); err == nil {
			children = append(children, pid)
		}
	}
	return children, err
}
