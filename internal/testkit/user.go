package testkit

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// Two users without privileges or accounts. Each has a group of the same number.
const (
	PlainUser = 60901
	OtherUser = 60902
)

// tempRoot is not $TMPDIR, which may be private, or too long for a socket's path.
const tempRoot = "/tmp"

// Plain users must be able to read what the tests write for them, whatever the
// umask of whoever runs the tests.
func init() { syscall.Umask(0o022) }

// AsUser makes cmd run as uid, with the given ambient capabilities and no
// others. It needs root. Set cmd.Dir and cmd.Env first: the directory, by
// default /tmp, replaces our own HOME, which that user could not write.
func AsUser(cmd *exec.Cmd, uid int, capabilities ...uintptr) *exec.Cmd {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(uid)}
	cmd.SysProcAttr.AmbientCaps = capabilities
	if cmd.Dir == "" {
		cmd.Dir = tempRoot
	}
	env := slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		ours := name == "HOME" || name == "TMPDIR" || strings.HasPrefix(name, "XDG_")
		return ours && value == os.Getenv(name)
	})
	cmd.Env = append([]string{"HOME=" + cmd.Dir}, env...) // a later entry wins
	return cmd
}

// TempDir is like t.TempDir, but every user can read the directory, and its
// path is short enough for Unix sockets.
func TempDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp(tempRoot, "brood-")
	must(t, err)
	t.Cleanup(func() {
		if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
	})
	must(t, os.Chmod(dir, 0o755))
	return dir
}

// UserTempDir returns a [TempDir] that belongs to uid. It needs root.
func UserTempDir(t testing.TB, uid int) string {
	t.Helper()
	NeedRoot(t)
	dir := TempDir(t)
	must(t, os.Chown(dir, uid, uid))
	return dir
}
