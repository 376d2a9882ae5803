package reap

import (
	"errors"
	"fmt"
	"os"
	"path"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
)

// maxDepth bounds the descriptors that a removal keeps open. Real profiles are about ten directories deep.
const maxDepth = 128

// openBelow opens a directory without following a link or crossing a mount.
func openBelow(dir int, name string, flags uint64) (int, error) {
	return unix.Openat2(dir, name, &unix.OpenHow{
		Flags:   flags | unix.O_DIRECTORY | unix.O_CLOEXEC,
		Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS | unix.RESOLVE_NO_XDEV,
	})
}

// removeTree removes the directory at name, which must be the one that want identifies. If remove is false, it only
// checks that every entry can be reached.
func removeTree(root int, name string, want process.FileID, remove bool) error {
	parent, err := openBelow(root, path.Dir(name), unix.O_PATH)
	if err != nil {
		return openError(err)
	}
	defer unix.Close(parent)
	// The first walk finds mount points and unreadable directories before anything is removed.
	if err := (walk{want: want}).directory(parent, path.Base(name), ".", 0); err != nil || !remove {
		return err
	}
	if err := (walk{want: want, remove: true}).directory(parent, path.Base(name), ".", 0); err != nil {
		return fmt.Errorf("some of it is left: %w", err)
	}
	return nil
}

type walk struct {
	want   process.FileID
	remove bool
}

// directory visits name in parent. shown is its path within the profile, for messages.
func (w walk) directory(parent int, name, shown string, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("it is more than %d directories deep", maxDepth)
	}
	fd, err := openBelow(parent, name, unix.O_RDONLY)
	if err != nil {
		return fmt.Errorf("open %s as its owner: %w", shown, err)
	}
	dir := os.NewFile(uintptr(fd), shown)
	defer dir.Close()
	if id, err := process.FileIDOf(fd); depth == 0 && (err != nil || id != w.want) {
		return errors.New("it was replaced while it was checked")
	}
	names, err := dir.Readdirnames(0)
	if err != nil {
		return err
	}
	for _, entry := range names {
		if err := w.entry(fd, entry, path.Join(shown, entry), depth); err != nil && !errors.Is(err, unix.ENOENT) {
			return err
		}
	}
	return w.unlink(parent, name, shown, unix.AT_REMOVEDIR)
}

func (w walk) entry(dir int, name, shown string, depth int) error {
	// With O_NOFOLLOW, this opens a link itself. It opens no device or FIFO.
	fd, err := unix.Openat2(dir, name, &unix.OpenHow{
		Flags:   unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC,
		Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_XDEV,
	})
	if errors.Is(err, unix.EXDEV) {
		return fmt.Errorf("it holds the mount point %s", shown)
	}
	var st unix.Stat_t
	if err == nil {
		err = unix.Fstat(fd, &st)
		unix.Close(fd)
	}
	switch {
	case err != nil:
		return fmt.Errorf("open %s as its owner: %w", shown, err)
	case st.Mode&unix.S_IFMT == unix.S_IFDIR:
		return w.directory(dir, name, shown, depth+1)
	}
	return w.unlink(dir, name, shown, 0)
}

func (w walk) unlink(dir int, name, shown string, flags int) error {
	if !w.remove {
		return nil
	}
	if err := unix.Unlinkat(dir, name, flags); err != nil {
		return fmt.Errorf("remove %s as its owner: %w", shown, err)
	}
	return nil
}

// asUser runs f with a user's file permissions and no other privilege. Credentials belong to a thread, so f runs on
// a thread of its own, which exits afterwards.
func asUser(uid, gid uint32, f func() error) error {
	if int(uid) == os.Geteuid() {
		return f()
	}
	done := make(chan error, 1)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == os.Getpid() {
			// The main thread cannot exit. While this goroutine holds it, the next one gets another thread.
			defer runtime.UnlockOSThread()
			done <- asUser(uid, gid, f)
		} else if err := become(uid, gid); err != nil {
			done <- fmt.Errorf("take the rights of user %d: %w", uid, err)
		} else {
			done <- f()
		}
	}()
	return <-done
}

// become changes the calling thread's credentials. It uses raw system calls, because Go's wrappers change every
// thread.
func become(uid, gid uint32) error {
	calls := [][2]uintptr{{unix.SYS_SETGROUPS, 0}, {unix.SYS_SETRESGID, uintptr(gid)}, {unix.SYS_SETRESUID, uintptr(uid)}}
	for _, call := range calls {
		if _, _, errno := unix.RawSyscall(call[0], call[1], call[1], call[1]); errno != 0 {
			return errno
		}
	}
	// Changing the UID drops the capabilities only if the caller was root.
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}
