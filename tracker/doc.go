// Package tracker follows a tree of processes from inside a Go program: who
// created whom, what each held, and how each ended.
//
// [Start] tracks a command from before its first instruction, and [Follow] a
// tree that already runs. [Tracker.Snapshot] tells how things stand, and
// [Tracker.Next] hands out each exit as it happens. [Tracker.Usage] gives the
// figure to size a machine by: the peak of private and shared memory.
//
// Exact tracking uses BPF, and needs root or CAP_BPF and CAP_PERFMON on Linux
// 5.15 or later. [Options.Poll] needs no privilege, and sees less.
//
// Sizes are in bytes, and a figure that is unknown is nil, never zero.
package tracker
