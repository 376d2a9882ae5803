package wait

import "strings"

// place is where in the kernel a thread sleeps. It comes from the name of a function, which differs between kernels,
// so it is used only for what the system call leaves open.
type place uint8

const (
	// inUnknown is for a kernel that gives no name, and inOther for a name that is not listed.
	inUnknown place = iota
	inOther
	inPipeRead
	inPipeWrite
	inFIFOOpen
	inFileSystem
	inLock
	inChildWait
	inSignalWait
	inSleep
	inFutex
	inEpoll
	inPoll
	inAccept
)

// places has parts of the names. The first that matches counts.
var places = []struct {
	place place
	parts []string
}{
	{inPipeRead, []string{"pipe_read", "pipe_wait_readable", "ipipe_prep", "splice_from_pipe_next"}},
	{inPipeWrite, []string{"pipe_write", "pipe_wait_writable", "opipe_prep", "wait_for_space"}},
	{inFIFOOpen, []string{"wait_for_partner", "fifo_open"}},
	{inLock, []string{"lock_inode_wait", "lock_file_wait", "fcntl_setlk", "sys_flock"}},
	{inFileSystem, []string{
		"request_wait_answer", "fuse_get_req", "fuse_simple_request", "fuse_lock_inode", "rpc_wait", "nfs_wait",
		"p9_client", "folio_wait", "wait_on_page", "lock_page", "folio_lock", "io_schedule", "d_alloc_parallel",
		"balance_dirty_pages", "jbd2_", "wait_on_buffer", "submit_bio_wait", "percpu_rwsem_wait",
	}},
	{inChildWait, []string{"do_wait"}},
	{inSignalWait, []string{"sigsuspend", "sys_pause"}},
	{inSleep, []string{"nanosleep"}},
	{inFutex, []string{"futex"}},
	{inEpoll, []string{"ep_poll", "epoll_wait"}},
	{inPoll, []string{"poll_schedule_timeout", "do_poll", "do_sys_poll", "do_select"}},
	{inAccept, []string{"inet_csk_accept"}},
}

func (p place) isInPipe() bool { return p == inPipeRead || p == inPipeWrite }

func (t *thread) place() place {
	content, _ := t.read(t.proc, t.threadPath(t.tid)+"/wchan") // If this fails, nothing matches.
	name := string(content)
	if name == "" || name == "0" {
		return inUnknown
	}
	for _, entry := range places {
		for _, part := range entry.parts {
			if strings.Contains(name, part) {
				return entry.place
			}
		}
	}
	return inOther
}
