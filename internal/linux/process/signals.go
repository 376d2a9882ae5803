package process

import (
	"strconv"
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

func parseSignalSet(status, key string) (SignalSet, error) {
	words, err := KeyedLine(status, key)
	if err != nil {
		return 0, err
	}
	set, err := strconv.ParseUint(words[0], 16, 64)
	return SignalSet(set), err
}
