package process

import (
	"strconv"
	"strings"
	"syscall"
)

// SignalSet is one of the masks in a status file.
type SignalSet uint64

// Has reports whether a signal is in the set.
func (s SignalSet) Has(sig syscall.Signal) bool { return s&(1<<(sig-1)) != 0 }

// CaughtSignals returns the signals for which the process has a handler.
func (d Dir) CaughtSignals() (SignalSet, error) {
	status, err := d.Read("status")
	if err != nil {
		return 0, err
	}
	caught, err := parseSignalSet(string(status), "SigCgt:")
	return caught, d.wrapError("status", err)
}

// ThreadStatus is a part of a thread's status file.
type ThreadStatus struct {
	Name       string
	IsRunnable bool
	Blocked    SignalSet
}

// ThreadStatuses describes each thread. It leaves out those that end meanwhile.
func (d Dir) ThreadStatuses() (threads []ThreadStatus, err error) {
	ids, err := d.list("task")
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		status, err := d.Read("task/" + id + "/status")
		if IsGone(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		blocked, err := parseSignalSet(string(status), "SigBlk:")
		if err != nil {
			return nil, d.wrapError("status", err)
		}
		firstLine, _, _ := strings.Cut(string(status), "\n")
		threads = append(threads, ThreadStatus{
			Name: strings.TrimPrefix(firstLine, "Name:\t"), Blocked: blocked,
			IsRunnable: strings.Contains(string(status), "\nState:\tR"),
		})
	}
	return threads, nil
}

func parseSignalSet(status, key string) (SignalSet, error) {
	words, err := KeyedLine(status, key)
	if err != nil {
		return 0, err
	}
	set, err := strconv.ParseUint(words[0], 16, 64)
	return SignalSet(set), err
}
