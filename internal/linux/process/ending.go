package process

import (
	"bytes"
	"context"
	"errors"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/procfs"
)

// These fields of stat are numbered as in proc_pid_stat(5).
const (
	ignoredField    = 33
	exitSignalField = 38
	exitCodeField   = 52
)

func (d Dir) statField(field int) (uint64, error) {
	const firstAfterName = 3
	stat, err := d.Read("stat")
	if err != nil {
		return 0, err
	}
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= field-firstAfterName {
		return 0, d.wrapError("stat", errors.New("too few fields"))
	}
	n, err := strconv.ParseUint(fields[field-firstAfterName], 10, 64)
	return n, d.wrapError("stat", err)
}

// Ignores reports whether the process ignores a standard signal.
func (d Dir) Ignores(sig syscall.Signal) (bool, error) {
	ignored, err := d.statField(ignoredField)
	return ignored&(1<<(sig-1)) != 0, err
}

// IsWitness reports whether a process is a signal witness of some brood.
func IsWitness(stat procfs.Stat) bool {
	if !IsForked(stat) {
		return false
	}
	sig, err := Read(IDFromStat(stat), func(d Dir) (uint64, error) { return d.statField(exitSignalField) })
	return err == nil && sig == event.WitnessExitSignal
}

// AwaitStatus waits for the end of a process that need not be brood's child, and needs [HasOurPIDs]. The status is
// nil if it is unknown: before Linux 6.15, the kernel forgets it as soon as the parent has collected it.
func (id ID) AwaitStatus(ctx context.Context) (*syscall.WaitStatus, error) {
	pidfd, err := unix.PidfdOpen(id.PID, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(pidfd)
	ended, err := id.WatchExit(ctx)
	if err != nil {
		return nil, err
	}
	select {
	case <-ended:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return id.EndedStatus(pidfd), nil
}

// EndedStatus is the second half of [ID.AwaitStatus]. It takes a pidfd that was opened before the process ended.
func (id ID) EndedStatus(pidfd int) *syscall.WaitStatus {
	if code, err := Read(id, func(d Dir) (uint64, error) { return d.statField(exitCodeField) }); err == nil {
		return new(syscall.WaitStatus(code))
	}
	info := unix.PidfdInfo{Mask: unix.PIDFD_INFO_EXIT}
	if unix.IoctlPidfdInfo(pidfd, &info) != nil || info.Mask&unix.PIDFD_INFO_EXIT == 0 {
		return nil
	}
	return new(syscall.WaitStatus(info.Exit_code))
}

// AncestorPIDs returns the PIDs of [ReadAncestry].
func AncestorPIDs(pid int) (pids []int) {
	for _, stat := range ReadAncestry(pid) {
		pids = append(pids, stat.PID)
	}
	return pids
}
