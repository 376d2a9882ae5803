package process

import (
	"errors"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// ThreadStatus is a part of a thread's status file.
type ThreadStatus struct {
	Name       string
	IsRunnable bool
	// Sleeps counts the times that it has stopped being runnable.
	Sleeps  uint64
	Blocked SignalSet
}

// ThreadStatus describes one thread.
func (d Dir) ThreadStatus(id int) (ThreadStatus, error) { return d.threadStatus(strconv.Itoa(id)) }

// ThreadStatuses describes each thread. It leaves out those that end meanwhile.
func (d Dir) ThreadStatuses() (threads []ThreadStatus, err error) {
	ids, err := d.list("task")
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		thread, err := d.threadStatus(id)
		if hasThreadEnded(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		threads = append(threads, thread)
	}
	return threads, nil
}

// hasThreadEnded takes the error of reading a thread's file. [IsGone] holds only once the whole process has ended.
func hasThreadEnded(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ESRCH) || IsGone(err)
}

func (d Dir) threadStatus(id string) (ThreadStatus, error) {
	status, err := d.Read("task/" + id + "/status")
	if err != nil {
		return ThreadStatus{}, err
	}
	thread, err := parseThreadStatus(string(status))
	return thread, d.wrapError("status", err)
}

func parseThreadStatus(status string) (thread ThreadStatus, err error) {
	firstLine, _, _ := strings.Cut(status, "\n")
	thread.Name = strings.TrimPrefix(firstLine, "Name:\t")
	thread.IsRunnable = strings.Contains(status, "\nState:\tR")
	if thread.Blocked, err = parseSignalSet(status, "SigBlk:"); err != nil {
		return thread, err
	}
	thread.Sleeps, err = KeyedNumber(status, "voluntary_ctxt_switches:", "")
	return thread, err
}
