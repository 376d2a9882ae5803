// Package daemon finds the processes outside a job that may have worked for it, and bounds how much they grew.
//
// Such a daemon is known by what it does, and not by its name. It belongs to the job's user, listens on a Unix or TCP
// socket, and runs in the job's workspace. A [Watch] reads the daemons before the job starts, and again for each
// snapshot. It does not see requests, so all of their growth counts as the job's. That suits an upper bound.
//
// Every job pays for the first reading, so the cheapest facts come first: each process's directory, then its owner,
// then its stat, and only in the workspace its descriptors.
//
// The package changes nothing in another process, and reads neither its command line nor its environment.
package daemon
