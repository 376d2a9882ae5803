package leak

import (
	"math"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	procdir "github.com/brood/brood/internal/proc"
	"github.com/brood/brood/procfs"
)

const tick = 10 * time.Millisecond

// Uptime returns the time since boot, on the scale of the start ticks in fs.
// That is its uptime file, except under LXCFS, which shortens the one and not
// the others.
func Uptime(fs procfs.FS) time.Duration {
	content, _ := procdir.ReadFile(fs.Root() + "/uptime") // the kernel's clock stands in for it
	return max(parseUptime(string(content)), bootTime())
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

// StartedAt returns when the process started, by the wall clock.
func (id ID) StartedAt() time.Time { return time.Now().Add(fromTicks(id.StartTicks) - bootTime()) }

func bootTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) // if this fails, every tree is too young
	return time.Duration(now.Nano())
}

// fromTicks gives the longest duration for a count that no kernel writes. That
// makes a tree too young, or too busy, to be ended.
func fromTicks(ticks uint64) time.Duration {
	return time.Duration(min(ticks, uint64(math.MaxInt64/tick))) * tick
}
