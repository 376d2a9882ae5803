// Package process reads live processes from brood's own /proc.
//
// A PID can be reused, so a process is named by an [ID], which adds its start time. [Read] opens the
// /proc directory of exactly that process as a [Dir], and [ReadTable] lists all processes. The package
// also has the boot clock, by which start times are measured, and helpers to read the kernel's text files.
package process
