package host

import (
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// FullDisk is a file system that lacks space or inodes.
type FullDisk struct {
	MountPoint              string
	LacksSpace, LacksInodes bool
}

// maxSpareBytes is more than a file system has left when it begins to refuse small writes.
const maxSpareBytes = 32 << 20

// FindFullDisk returns the file system of an absolute path, whose last parts need not exist. It returns the zero value
// if that is not full, or cannot be read. It blocks as long as the file system does.
func FindFullDisk(path string) FullDisk {
	dir, err := filepath.EvalSymlinks(path)
	for err != nil && strings.Contains(path, "/") {
		path = path[:strings.LastIndexByte(path, '/')]
		dir, err = filepath.EvalSymlinks(path + "/")
	}
	var fs unix.Statfs_t
	if err != nil || unix.Statfs(dir, &fs) != nil {
		return FullDisk{}
	}
	disk := FullDisk{
		LacksSpace:  fs.Blocks > 0 && fs.Bavail <= fs.Blocks/16 && fs.Bavail*uint64(fs.Bsize) <= maxSpareBytes,
		LacksInodes: fs.Files > 0 && fs.Ffree == 0,
	}
	if !disk.LacksSpace && !disk.LacksInodes {
		return FullDisk{}
	}
	for dir != "/" && !isMountPoint(dir) {
		dir = filepath.Dir(dir)
	}
	disk.MountPoint = dir
	return disk
}

func isMountPoint(path string) bool {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_STATX_DONT_SYNC, 0, &stat)
	return err == nil && stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
}

// IsOwnMountNamespace reports whether an inode number is that of the calling process's mount namespace.
func IsOwnMountNamespace(inode uint64) bool {
	var stat unix.Stat_t
	return unix.Stat("/proc/self/ns/mnt", &stat) == nil && stat.Ino == inode
}
