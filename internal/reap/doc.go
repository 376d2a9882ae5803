// Package reap terminates processes and removes browser profiles, as package leak has decided. It is the only
// code in brood that signals other programs' processes or deletes their files. When it is unsure, it does
// neither, and reports why.
//
// [Cleanup.Run] cleans up after one job, [Termination.Job] ends a job that is still running, and [Run] cleans up
// a whole host.
package reap
