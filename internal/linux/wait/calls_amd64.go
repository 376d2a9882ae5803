package wait

import "golang.org/x/sys/unix"

// Newer architectures have none of these calls.
const (
	sysPause     = unix.SYS_PAUSE
	sysVfork     = unix.SYS_VFORK
	sysEpollWait = unix.SYS_EPOLL_WAIT
	sysPoll      = unix.SYS_POLL
	sysSelect    = unix.SYS_SELECT
	sysOpen      = unix.SYS_OPEN
	sysStat      = unix.SYS_STAT
	sysLstat     = unix.SYS_LSTAT
	sysAccess    = unix.SYS_ACCESS
	sysReadlink  = unix.SYS_READLINK
	sysMkdir     = unix.SYS_MKDIR
	sysRmdir     = unix.SYS_RMDIR
	sysUnlink    = unix.SYS_UNLINK
	sysRename    = unix.SYS_RENAME
)
