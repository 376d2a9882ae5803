package process

import (
	"fmt"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/track/event"
)

// CPUClock returns the CPU time of a process to the nanosecond, which stat has only in ticks. It takes the PID of
// [Self.SystemPID], and needs no privilege.
func CPUClock(systemPID int) (time.Duration, error) {
	const schedulerClock = 2 // CPUCLOCK_SCHED
	if systemPID == 0 {
		return 0, unix.ESRCH
	}
	var used unix.Timespec
	err := unix.ClockGettime(int32(^systemPID<<3|schedulerClock), &used)
	return time.Duration(used.Nano()), err
}

// ThreadTimes returns what each live thread has used and waited for, by its ID. A wait that is still going on is not
// included. threads is their number according to stat.
func (d Dir) ThreadTimes(threads int) (map[int]event.CPUTime, error) {
	ids := []string{strconv.Itoa(d.PID())}
	if threads > 1 {
		var err error
		if ids, err = d.list("task"); err != nil {
			return nil, err
		}
	}
	times := make(map[int]event.CPUTime, len(ids))
	for _, id := range ids {
		content, err := readAt(int(d.Fd()), "task/"+id+"/schedstat", maxFileBytes)
		if hasThreadEnded(err) {
			continue
		}
		var thread int
		var used event.CPUTime
		if err == nil {
			_, err = fmt.Sscan(id+" "+string(content), &thread, &used.Run, &used.Wait)
		}
		if err != nil {
			return nil, d.wrapError("schedstat", err)
		}
		times[thread] = used
	}
	return times, nil
}

// HasWaits reports whether /proc shows how long threads have waited for a CPU.
func HasWaits() bool {
	// Some kernels have the file, and keep nothing in it. This thread has had a CPU at least once.
	var run, wait, turns uint64
	content, _ := ReadFile("/proc/thread-self/schedstat") // If this fails, there are no turns.
	_, _ = fmt.Sscan(string(content), &run, &wait, &turns)
	return turns > 0
}
