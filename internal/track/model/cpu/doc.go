// Package cpu adds up how long threads have run, and how long they have waited for a CPU. It knows no job.
//
// A [Meter] turns the readings of one process into what that has used since the last one. The caller adds this to
// the [Account] of each group that the process is in.
//
// The waits of a group's threads overlap, so their sum says little about the wall time that it has lost. An account
// therefore works in windows of about 100 ms. In each, the group had work for as long as its threads ran or waited,
// but no longer than the window. It was stalled for the part of that in which none of them ran:
//
//	stalled = max(0, min(window, run + wait) - run)
//
// That ignores threads which would have run side by side, and it counts those that only waited for each other. The
// [Supply] of the window corrects both. With CPUs to spare, the work would have been done sooner by the factor
// (run + wait) / run, as far as there are CPUs for that. And no more is lost than others have taken.
//
// A [Shortage] compares a job's waits with what else its CPUs did meanwhile, and so finds their cause.
package cpu
