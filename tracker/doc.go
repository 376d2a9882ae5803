// Package tracker follows a tree of processes from inside a Go program: which process created which, how much memory
// and CPU time each used, and how each ended.
//
// [Start] tracks a command from before its first instruction, and [Follow] tracks a tree that is already running.
// [Tracker.Snapshot] returns the current state, and [Tracker.Next] returns each exit as it happens. [Tracker.Usage]
// returns the figures to size a machine by: the peak of private and shared memory, and the CPUs that the tree wanted.
// [Tracker.Explain] says what the tree is stuck on, or why it has failed.
//
// Exact tracking uses BPF, and needs root or CAP_BPF and CAP_PERFMON on Linux 5.15 or later. [Options.Poll] needs no
// privilege, and sees less.
//
// Sizes are in bytes, and a figure that is unknown is nil, never zero.
package tracker
