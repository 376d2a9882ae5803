package run

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// disabledHugePages is set if brood has turned huge pages off itself, rather than inherited that setting.
var disabledHugePages atomic.Bool

// disableHugePages keeps brood's heap in small pages. Where the kernel always uses transparent huge pages, they
// would double what brood is charged in the job's cgroup.
func disableHugePages() {
	if off, err := unix.PrctlRetInt(unix.PR_GET_THP_DISABLE, 0, 0, 0, 0); err == nil && off == 0 {
		disabledHugePages.Store(unix.Prctl(unix.PR_SET_THP_DISABLE, 1, 0, 0, 0) == nil)
	}
}

// enableHugePages undoes [disableHugePages] until restore is called, because a
// child inherits the setting.
func enableHugePages() (restore func()) {
	if !disabledHugePages.Load() {
		return func() {}
	}
	_ = unix.Prctl(unix.PR_SET_THP_DISABLE, 0, 0, 0, 0) // The same call has succeeded before.
	return disableHugePages
}

// splitHugePages breaks up the huge pages that the Go runtime got before brood could disable them, so that their
// unused parts can be freed. From Linux 6.12 that includes the parts that were never written.
func splitHugePages() {
	const huge = 2 << 20
	mappings, _ := os.ReadFile("/proc/self/maps") // If this fails, the pages stay whole.
	for line := range strings.Lines(string(mappings)) {
		var start, end uintptr
		if _, err := fmt.Sscanf(line, "%x-%x rw-p 00000000 00:00", &start, &end); err != nil {
			continue
		}
		// madvise on part of a huge page splits it. MADV_COLD is otherwise harmless.
		for page := (start + huge - 1) &^ (huge - 1); page+huge <= end; page += huge {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, page, uintptr(os.Getpagesize()), unix.MADV_COLD)
		}
	}
}
