package reap

import (
	"math/rand/v2"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/linux/process"
)

// lockLimitTags recognises a target's later children, even those that detach and
// exec between two looks. Each target gets a random limit on file locks as its
// tag, which the kernel ignores, and passes on through fork, setsid and exec.
type lockLimitTags map[uint64]leak.Target

// tagAll tags the targets that we may. The others are left to [orphanFinder].
func tagAll(targets []*target) lockLimitTags {
	tags := lockLimitTags{}
	if !process.HasOurPIDs() {
		return tags
	}
	for _, t := range targets {
		if tag := 1<<62 | rand.Uint64N(1<<62); setTag(t.ID, tag) {
			tags[tag] = t.Target
		}
	}
	return tags
}

// setTag reports whether the tag went to this process. prlimit takes a bare PID,
// so that must have been the process's both before and after.
func setTag(id process.ID, tag uint64) bool {
	var limit unix.Rlimit
	if unix.Prlimit(id.PID, unix.RLIMIT_LOCKS, nil, &limit) != nil {
		return false
	}
	if state, _ := id.Look(); state != process.Alive {
		return false
	}
	limit.Cur = tag
	return unix.Prlimit(id.PID, unix.RLIMIT_LOCKS, &limit, nil) == nil && tagOf(id) == tag
}

// tagOf returns the process's soft limit, or 0 if there is none or it is unknown.
func tagOf(id process.ID) uint64 {
	limits, _ := process.Read(id, func(dir process.Dir) ([]byte, error) { return dir.Read("limits") })
	_, row, _ := strings.Cut(string(limits), "\nMax file locks")
	soft, _, _ := strings.Cut(strings.TrimSpace(row), " ")
	tag, _ := strconv.ParseUint(soft, 10, 64)
	return tag
}
