package run

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// hugePagesRefused says that brood has turned them off, and not whoever started it.
var hugePagesRefused atomic.Bool

// refuseHugePages keeps brood's heap in small pages. Where the kernel gives
// transparent huge pages unasked, they would double its charge to the job's cgroup.
func refuseHugePages() {
	if off, err := unix.PrctlRetInt(unix.PR_GET_THP_DISABLE, 0, 0, 0, 0); err == nil && off == 0 {
		hugePagesRefused.Store(unix.Prctl(unix.PR_SET_THP_DISABLE, 1, 0, 0, 0) == nil)
	}
}

// allowHugePages undoes [refuseHugePages] until restore is called, because a
// child inherits the setting.
func allowHugePages() (restore func()) {
	if !hugePagesRefused.Load() {
		return func() {}
	}
	_ = unix.Prctl(unix.PR_SET_THP_DISABLE, 0, 0, 0, 0) // It has worked before.
	return refuseHugePages
}

// splitHugePages breaks up those that the Go runtime took before brood could refuse
// them. Their unused parts are then freed: from Linux 6.12 also those never written.
func splitHugePages() {
	const huge = 2 << 20
	mappings, _ := os.ReadFile("/proc/self/maps") // Without it, the pages stay whole.
	for line := range strings.Lines(string(mappings)) {
		var start, end uintptr
		if _, err := fmt.Sscanf(line, "%x-%x rw-p 00000000 00:00", &start, &end); err != nil {
			continue
		}
		// Advice on a part of a huge page splits it, and this one is harmless.
		for page := (start + huge - 1) &^ (huge - 1); page+huge <= end; page += huge {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, page, uintptr(os.Getpagesize()), unix.MADV_COLD)
		}
	}
}
