package wait

import "golang.org/x/sys/unix"

// explain adds the waits of a thread that sleeps in a system call.
func (t *thread) explain() {
	switch t.number {
	case unix.SYS_FUTEX, unix.SYS_FUTEX_WAITV:
		t.sleepOn(Thread, t.args[3] != 0)
	case unix.SYS_FUTEX_WAIT:
		t.sleepOn(Thread, t.args[4] != 0)
	case unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP:
		t.sleepOn(Timer, true)
	case unix.SYS_RESTART_SYSCALL:
		t.resumedCall()

	case unix.SYS_WAIT4:
		t.waitForChild(t.integer(0))
	case unix.SYS_WAITID:
		t.waitID()
	case unix.SYS_RT_SIGSUSPEND, sysPause:
		t.waitForSignal(t.catchesChildren())
	case unix.SYS_RT_SIGTIMEDWAIT:
		t.timedWaitForSignal()
	case unix.SYS_CLONE, unix.SYS_CLONE3, sysVfork:
		t.waitForExec()

	case unix.SYS_READ, unix.SYS_READV, unix.SYS_PREADV2, unix.SYS_RECVFROM, unix.SYS_RECVMSG, unix.SYS_RECVMMSG,
		unix.SYS_ACCEPT, unix.SYS_ACCEPT4:
		t.blockOn(t.integer(0), toRead)
	case unix.SYS_WRITE, unix.SYS_WRITEV, unix.SYS_PWRITEV2, unix.SYS_SENDTO, unix.SYS_SENDMSG, unix.SYS_SENDMMSG,
		unix.SYS_VMSPLICE:
		t.blockOn(t.integer(0), toWrite)
	case unix.SYS_SPLICE:
		t.transfer(t.integer(0), t.integer(2))
	case unix.SYS_TEE:
		t.transfer(t.integer(0), t.integer(1))
	case unix.SYS_SENDFILE:
		t.transfer(t.integer(1), t.integer(0))
	case unix.SYS_CONNECT:
		t.connect()

	case unix.SYS_EPOLL_PWAIT, sysEpollWait:
		t.poll(t.integer(3) >= 0, func() { t.watchEpoll(t.integer(0), 0) })
	case unix.SYS_EPOLL_PWAIT2:
		t.poll(t.args[3] != 0, func() { t.watchEpoll(t.integer(0), 0) })
	case sysPoll:
		t.poll(t.integer(2) >= 0, t.watchArray)
	case unix.SYS_PPOLL:
		t.poll(t.args[2] != 0, t.watchArray)
	case unix.SYS_PSELECT6, sysSelect:
		t.poll(t.args[4] != 0, t.watchSets)

	case unix.SYS_FLOCK:
		t.flock()
	case unix.SYS_FCNTL:
		t.fcntl()
	default:
		t.otherCall()
	}
}

func (t *thread) sleepOn(kind Kind, hasTimeout bool) {
	t.flags.HasTimeout = hasTimeout
	t.add(Wait{On: kind})
}

// resumedCall explains a call with a timeout that goes on after its process was suspended. Its number is lost, but its
// arguments are still in their registers.
func (t *thread) resumedCall() {
	switch t.place() {
	case inSleep, inOther: // Only three kinds of calls are resumed, and wchan may skip all of a sleep's functions.
		t.sleepOn(Timer, true)
	case inFutex:
		t.sleepOn(Thread, true)
	case inPoll:
		t.poll(t.integer(2) >= 0, t.watchArray)
	default:
		t.giveUp(reasonCall(t.number))
	}
}

// fileArgument says which arguments of a call name its file. Either may be none.
type fileArgument struct{ descriptor, path int }

const none = -1

var (
	byDescriptor = fileArgument{0, none}
	byPath       = fileArgument{none, 0}
	unnamed      = fileArgument{none, none}
	byBoth       = fileArgument{0, 1}
)

var fileCalls = map[int]fileArgument{
	unix.SYS_PREAD64: byDescriptor, unix.SYS_PWRITE64: byDescriptor, unix.SYS_PREADV: byDescriptor,
	unix.SYS_PWRITEV: byDescriptor, unix.SYS_FSYNC: byDescriptor, unix.SYS_FDATASYNC: byDescriptor,
	unix.SYS_SYNCFS: byDescriptor, unix.SYS_FSTAT: byDescriptor, unix.SYS_FSTATFS: byDescriptor,
	unix.SYS_GETDENTS64: byDescriptor, unix.SYS_FTRUNCATE: byDescriptor, unix.SYS_FALLOCATE: byDescriptor,
	unix.SYS_SYNC_FILE_RANGE: byDescriptor,

	unix.SYS_CHDIR: byPath, unix.SYS_STATFS: byPath, unix.SYS_TRUNCATE: byPath,
	unix.SYS_GETXATTR: byPath, unix.SYS_LGETXATTR: byPath, unix.SYS_UMOUNT2: byPath,
	sysOpen: byPath, sysStat: byPath, sysLstat: byPath, sysAccess: byPath, sysReadlink: byPath, sysMkdir: byPath,
	sysRmdir: byPath, sysUnlink: byPath, sysRename: byPath,

	unix.SYS_OPENAT: byBoth, unix.SYS_OPENAT2: byBoth, unix.SYS_NEWFSTATAT: byBoth, unix.SYS_STATX: byBoth,
	unix.SYS_FACCESSAT: byBoth, unix.SYS_FACCESSAT2: byBoth, unix.SYS_READLINKAT: byBoth, unix.SYS_MKDIRAT: byBoth,
	unix.SYS_UNLINKAT: byBoth, unix.SYS_RENAMEAT: byBoth, unix.SYS_RENAMEAT2: byBoth, unix.SYS_FCHMODAT: byBoth,

	// These may wait for any of several files. An exec also closes some, and opens an interpreter.
	unix.SYS_SYNC: unnamed, unix.SYS_EXECVE: unnamed, unix.SYS_COPY_FILE_RANGE: unnamed, unix.SYS_CLOSE: unnamed,
}
