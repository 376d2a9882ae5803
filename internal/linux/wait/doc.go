// Package wait reads what a set of processes, the members, wait for, and which of them could end each wait. It uses
// /proc and sock_diag. It stops no process, and reads no data that passes through a pipe or a socket.
//
// A reading has three steps. The first lists each member's descriptors, which gives the holders of every pipe, socket
// and file. The second reads one file for each thread, with the system call that it sleeps in, and follows that
// call's arguments to descriptors and so to other members. The third looks again at the threads that were running,
// to tell a busy one from one that had only woken for a moment.
//
// No member's file is opened or stat'ed, since it may be on a mount whose server is gone. Of other processes, only
// /proc/locks and the name of a lock's holder are read. Even /proc can block, on a lock that a member holds in the
// kernel, so [Read] works in a goroutine that it can abandon.
package wait
