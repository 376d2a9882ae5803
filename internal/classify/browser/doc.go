// Package browser decides whether a process is part of a browser, of which [Family], in which [Role],
// and where the browser's profile is. It does no I/O: callers pass in names and command lines. The model
// uses it for jobs and package leak for hosts, so both classify a process alike.
//
// A name or a flag alone proves nothing: grep can be given --type=renderer, and sleep can be renamed to
// chromedriver. So a process's command line gives only a [Claim] to a role. The claim becomes its role once
// other evidence confirms it, such as a parent that runs the same executable.
//
// A "typed" child is one that a browser starts for a purpose that its command line states, such as a renderer.
// A "title" is a command line that the process has overwritten with one string, so that the boundaries
// between its arguments are lost.
package browser
