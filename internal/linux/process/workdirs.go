package process

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/procfs"
)

// WorkingDirs returns the current directories of a user's processes by their PIDs, where isWanted accepts them.
// Unlike those of [Dir.WorkingDir], the paths include a process's chroot directory.
//
// It makes one system call for each process, and a second for each that is wanted.
func WorkingDirs(uid uint32, isWanted func(dir string) bool) (map[int]string, error) {
	pids, err := procfs.Default().PIDs()
	if err != nil {
		return nil, err
	}
	proc, err := os.Open(procfs.Default().Root())
	if err != nil {
		return nil, err
	}
	defer proc.Close()
	fd := int(proc.Fd())
	dirs := map[int]string{}
	for _, pid := range pids {
		name := strconv.Itoa(pid)
		dir, err := readLinkAt(fd, name+"/cwd")
		dir = strings.TrimSuffix(dir, " (deleted)") // A new checkout may have replaced it.
		var owner unix.Stat_t
		if err == nil && isWanted(dir) && unix.Fstatat(fd, name, &owner, 0) == nil && owner.Uid == uid {
			dirs[pid] = dir
		}
	}
	return dirs, nil
}

// FileID returns the identity of the file that a path below the process's directory leads to, such as "cwd".
func (d Dir) FileID(name string) (FileID, error) {
	var st unix.Stat_t
	err := unix.Fstatat(int(d.Fd()), name, &st, 0)
	return FileID{st.Dev, st.Ino}, d.wrapError(name, err)
}
