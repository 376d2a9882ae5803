package process

import (
	"math"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/track/event"
)

// tick is the unit of the times in /proc/PID/stat.
const tick = 10 * time.Millisecond

// FromTicks converts a time from /proc/PID/stat. A count that would overflow gives the longest
// duration. That errs on the safe side: the process seems too young or too busy to be reaped.
func FromTicks(ticks uint64) time.Duration {
	return time.Duration(min(ticks, uint64(math.MaxInt64/tick))) * tick
}

// RoundToTick rounds a time down to a tick, as /proc does with a start time.
func RoundToTick(t event.Time) event.Time { return t - t%event.Time(tick) }

// ReadClock reads one of the kernel's clocks, such as unix.CLOCK_BOOTTIME.
func ReadClock(clock int32) time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(clock, &now) // It fails only for a bad clock or pointer.
	return time.Duration(now.Nano())
}

// Now reads the boot clock, by which start times and events are measured.
func Now() event.Time { return event.Time(ReadClock(unix.CLOCK_BOOTTIME)) }

// OwnCPU returns the CPU time that brood has used so far.
func OwnCPU() time.Duration { return ReadClock(unix.CLOCK_PROCESS_CPUTIME_ID) }

// WallTime converts a time of the boot clock to the wall clock.
func WallTime(t event.Time) time.Time { return time.Now().Add(time.Duration(t - Now())) }

// Uptime returns the time since boot, from which the age of a process is computed. It is the later of
// /proc/uptime and the boot clock, because LXCFS shortens that file but leaves start times unchanged.
func Uptime() time.Duration {
	content, _ := ReadFile("/proc/uptime") // If this fails, the boot clock is used.
	return max(parseUptime(string(content)), time.Duration(Now()))
}

// parseUptime returns 0 for a malformed file.
func parseUptime(content string) time.Duration {
	seconds, _, _ := strings.Cut(content, " ")
	uptime, err := time.ParseDuration(seconds + "s")
	if err != nil || strings.Trim(seconds, "0123456789.") != "" {
		return 0
	}
	return uptime
}
