package job

import (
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
