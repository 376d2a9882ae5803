// Package leak decides which processes are leaks that may be ended. It only
// reads: package reap acts on its decisions.
//
// In a job, lineage proves whose a process is, and a [Plan] has only to find
// those that must be spared. On a host nobody vouches for a process, so [Scan]
// groups browsers into trees, gathers facts about each, and holds them against
// the [Rules]. What cannot be read blocks the tree that it concerns.
package leak
