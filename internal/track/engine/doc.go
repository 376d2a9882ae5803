// Package engine feeds the model with events from a source, and hands out snapshots of jobs.
//
// The source is either package bpf, or a poller that derives the same events from /proc. The model does no I/O,
// so the engine also does what the events leave open: it repairs the model after lost events, samples PSS, and
// adds current readings from /proc to each snapshot.
//
// One lock guards the model and the source. A background goroutine holds it while it waits for events. A method
// wakes that goroutine, takes the lock, and applies all waiting events before it does its work. So all methods
// are safe for concurrent use, and each sees everything that happened before it was called. A process can make a
// read of its command line or its PSS slow, so most of those are done without the lock.
package engine
