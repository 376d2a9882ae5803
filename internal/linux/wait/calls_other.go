//go:build !amd64

package wait

// Only amd64 has these calls. No thread shows such a number.
const (
	sysPause = -100 - iota
	sysVfork
	sysEpollWait
	sysPoll
	sysSelect
	sysOpen
	sysStat
	sysLstat
	sysAccess
	sysReadlink
	sysMkdir
	sysRmdir
	sysUnlink
	sysRename
)
