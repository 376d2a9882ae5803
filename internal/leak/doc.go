// Package leak decides which processes are leaks that may be terminated. It only reads; package reap acts on
// its decisions.
//
// In a job, the tracked lineage proves which processes the job started, so a [Plan] only has to find the ones
// that must be spared.
//
// On a host there is no such proof. [Scan] groups the browsers in /proc into trees, collects facts about each
// tree, and checks them against the [Rules]. A fact that cannot be read blocks the tree that it belongs to.
//
// Three terms describe a tree. A launcher is a browser, a driver such as ChromeDriver, or a shell that wraps
// one. A browser child is a process that only browsers have, such as a renderer. A remnant is a tree of browser
// children or crash handlers whose browser has exited.
package leak
