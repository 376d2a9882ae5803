// Package model turns events about processes into jobs: who started whom, which
// job, mark, browser and container each process belongs to, and how it ended.
//
// A [Model] is a state machine with no I/O and no clock. It implements
// [event.Sink], and only one goroutine at a time may use it or its jobs. A
// process enters it in [Model.Fork] or [Model.Found], and leaves in [Model.Exit].
// A [Job] is read through a [Snapshot], which other goroutines may keep.
//
// A process inherits its groups from its creator, and can be in several of one
// kind, because jobs, marks and containers nest. Each group has a [memory.Ledger].
// This package decides which ledgers count a process, and package memory adds up.
//
// A finished process is referenced only by the jobs that list it and by its
// descendants, so the garbage collector frees it when those are gone. A job lists
// a bounded number of processes, and folds the least notable ones into totals.
package model
