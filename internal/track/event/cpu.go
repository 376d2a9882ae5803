package event

import "time"

// CPUTime is what some threads have used and waited for, added up.
type CPUTime struct {
	// Run is the time on a CPU, and Wait the time for which they were ready to run and had none.
	Run, Wait time.Duration
}

// CPU is a reading of a live process. All its times are totals since the process began.
type CPU struct {
	At      Time
	Process ID
	// CPUTime leaves out the threads for which a [Thread] event has come, or will come next.
	CPUTime
	// Released is the kernel's own figure for the run time of those threads, which lacks their last time slices.
	Released time.Duration
	// FalseWait is how long FalseWaiters threads have slept although the kernel takes them for waiting. That
	// becomes a part of Wait when they wake.
	FalseWait    time.Duration
	FalseWaiters int
	// Unseen is the part of Run whose threads a poll has missed, and UnseenChildren is the run time of the
	// descendants that it has missed. The waits of both are unknown.
	Unseen, UnseenChildren time.Duration
}

// Thread has the totals of a thread that has ended. It can come before or after the [Exit] of its process.
type Thread struct {
	At      Time
	Process ID
	CPUTime
	// IsLeader says that it was the main thread. Its event is the last about a process, or nearly so.
	IsLeader bool
	// IsUnread says that the kernel freed the thread unseen, so that its totals are unknown.
	IsUnread bool
}
