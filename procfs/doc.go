// Package procfs reads processes and their memory from /proc, strictly.
//
// A figure is either right, nil for unknown, or an error: a field that is
// absent or malformed never reads as zero, and no sum or unit conversion
// wraps. A malformed field is ignored if the result does not use it.
//
// [FS.Sample] measures a set of processes and [FS.Tree] a process with its
// descendants. [FS.Open] gives a [Process], which stays bound to one process
// even when its PID is used again. [Snapshot.Footprint] is the private and
// shared memory of a set or tree, with each page counted once.
//
// An [FS] may be rooted in any directory. Files are opened without blocking
// and read up to a bound, so a copied or made-up tree is safe to read.
//
// Errors match [ErrGone] when the process has ended and been reaped, and
// [io/fs.ErrPermission] when the caller may not read it. The other failures
// have types of their own, for [errors.As].
package procfs
