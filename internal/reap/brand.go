package reap

import (
	"math/rand/v2"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/leak"
	procdir "github.com/brood/brood/internal/proc"
	"github.com/brood/brood/procfs"
)

// brands recognises a victim's later children, even those that detach and exec
// between two looks. Each victim gets a random limit on file locks, which the
// kernel ignores, and passes on through fork, setsid and exec.
type brands struct {
	fs      procfs.FS
	bearers map[uint64]Target
}

// apply brands the victims that we may. The others are left to [family].
func (b *brands) apply(victims []*victim) {
	b.bearers = map[uint64]Target{}
	if !hasOurPIDs(b.fs) {
		return
	}
	for _, v := range victims {
		if brand := 1<<62 | rand.Uint64N(1<<62); b.set(v.ID, brand) {
			b.bearers[brand] = v.Target
		}
	}
}

// set reports whether the brand went to this process. prlimit takes a bare PID,
// so that must have been the process's both before and after.
func (b *brands) set(id leak.ID, brand uint64) bool {
	var limit unix.Rlimit
	if unix.Prlimit(id.PID, unix.RLIMIT_LOCKS, nil, &limit) != nil || !id.Runs() {
		return false
	}
	limit.Cur = brand
	return unix.Prlimit(id.PID, unix.RLIMIT_LOCKS, &limit, nil) == nil && b.of(id) == brand
}

// of returns the process's soft limit, or 0 if there is none or it is unknown.
func (b *brands) of(id leak.ID) uint64 {
	process, err := b.fs.Open(id.Member())
	if err != nil {
		return 0
	}
	defer process.Close()
	limits, _ := procdir.Dir{Process: process}.Read("limits")
	_, row, _ := strings.Cut(string(limits), "\nMax file locks")
	soft, _, _ := strings.Cut(strings.TrimSpace(row), " ")
	brand, _ := strconv.ParseUint(soft, 10, 64)
	return brand
}

// hasOurPIDs is false for the /proc of an outer PID namespace.
func hasOurPIDs(fs procfs.FS) bool {
	pid, err := fs.Self()
	if err != nil {
		return false
	}
	self, err := fs.Open(procfs.Member{PID: pid})
	if err != nil {
		return false
	}
	defer self.Close()
	status, err := self.Status()
	return err == nil && len(status.NSPIDs) == 1
}
