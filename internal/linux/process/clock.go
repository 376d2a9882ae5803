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

// FromTicks converts a time from /proc/PID/stat. A count that no kernel writes
// gives the longest duration, which makes a tree too young or too busy to end.
func FromTicks(ticks uint64) time.Duration {
	return time.Duration(min(ticks, uint64(math.MaxInt64/tick))) * tick
}

// RoundToTick rounds a time down, as /proc does with a start time.
func RoundToTick(t event.Time) event.Time { return t - t%event.Time(tick) }

// Now reads the boot clock, which start times and events are measured by.
func Now() event.Time {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) // It fails only for a bad clock or pointer.
	return event.Time(now.Nano())
}

// WallTime converts a time of the boot clock.
func WallTime(t event.Time) time.Time { return time.Now().Add(time.Duration(t - Now())) }

// Uptime returns the time since boot that ages are measured by. That is
// /proc/uptime, except under LXCFS, which shortens it and not the start times.
func Uptime() time.Duration {
	content, _ := ReadFile("/proc/uptime") // The boot clock stands in for it.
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
