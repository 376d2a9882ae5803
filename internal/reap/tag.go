package reap

import (
	"math/rand/v2"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/linux/process"
)

// lockLimitTags identifies a target's later children, even those that detach and exec between two scans. Each
// target gets a random RLIMIT_LOCKS as its tag. The kernel does not enforce that limit, but passes it on through
// fork, setsid and exec.
type lockLimitTags map[uint64]leak.Target

// tagAll tags the targets whose limits brood may change. For the others, [orphanFinder] has to go by their traits.
func tagAll(targets []*target) lockLimitTags {
	tags := lockLimitTags{}
	if !process.HasOurPIDs() {
		return tags
	}
	for _, t := range targets {
		tag := 1<<62 | rand.Uint64N(1<<62)
		if setTag(t.ID, tag) {
			tags[tag] = t.Target
		}
	}
	return tags
}

// setTag reports whether this very process got the tag. prlimit takes a bare PID, so the process's identity is
// checked both before and after the call.
func setTag(id process.ID, tag uint64) bool {
	var limit unix.Rlimit
	if unix.Prlimit(id.PID, unix.RLIMIT_LOCKS, nil, &limit) != nil {
		return false
	}
	if state, _ := id.State(); state != process.Alive {
		return false
	}
	limit.Cur = tag
	return unix.Prlimit(id.PID, unix.RLIMIT_LOCKS, &limit, nil) == nil && tagOf(id) == tag
}

// tagOf returns the process's soft limit on file locks, or 0 if it is unlimited or unknown.
func tagOf(id process.ID) uint64 {
	limits, _ := process.Read(id, func(dir process.Dir) ([]byte, error) { return dir.Read("limits") })
	_, row, _ := strings.Cut(string(limits), "\nMax file locks")
	soft, _, _ := strings.Cut(strings.TrimSpace(row), " ")
	tag, _ := strconv.ParseUint(soft, 10, 64)
	return tag
}
