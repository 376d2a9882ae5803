package testkit

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// Public returns a path at which plain users can reach a file or directory:
// its own, or that of a copy if it lies in a private place such as /root, or in
// one that tests mount over. Call it before such a mount.
func Public(t testing.TB, path string) string {
	t.Helper()
	path, err := filepath.Abs(path)
	must(t, err)
	resolved, err := filepath.EvalSymlinks(path)
	must(t, err)
	if isPublic(path) && isPublic(resolved) {
		return path
	}
	info, err := os.Stat(resolved)
	must(t, err)
	name := filepath.Base(path)
	slot, err := share("copy-"+digest(resolved), func(slot string) error {
		stamp := filepath.Join(slot, "."+digest(fmt.Sprint(info.Size(), info.ModTime().UnixNano())))
		if _, err := os.Stat(stamp); err == nil {
			return nil
		}
		const script = `rm -rf "$1" && mkdir "$1" && cp -R "$2" "$1/$3" && chmod -R a+rX "$1" && touch "$4"`
		if output, err := exec.Command("sh", "-c", script, "sh", slot, resolved, name, stamp).CombinedOutput(); err != nil {
			return fmt.Errorf("copy %s: %w\n%s", path, err, output)
		}
		return nil
	})
	must(t, err)
	return filepath.Join(slot, name)
}

// coveredDirs are where tests mount empty file systems.
var coveredDirs = []string{"/var/tmp", "/home", "/run"}

func isPublic(path string) bool {
	for need := fs.FileMode(0o004); ; path, need = filepath.Dir(path), 0o001 {
		if info, err := os.Stat(path); err != nil || info.Mode()&need == 0 || slices.Contains(coveredDirs, path) {
			return false
		}
		if path == "/" {
			return true
		}
	}
}

// share lets update make or refresh an entry in this checkout's world-readable
// directory, while other test processes wait. The directory outlives the tests,
// because no test knows that it is the last; `make clean` removes it.
func share(name string, update func(path string) error) (string, error) {
	root, _ := repoRoot()
	dir := fmt.Sprintf("%s/brood-testkit-%d-%s", tempRoot, os.Geteuid(), digest(root))
	if err := os.Mkdir(dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	lock, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	// The name is predictable, and root runs what is inside.
	info, err := lock.Stat()
	if err != nil {
		return "", err
	}
	if int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return "", fmt.Errorf("use %s: it belongs to another user", dir)
	}
	if err := errors.Join(lock.Chmod(0o755), unix.Flock(int(lock.Fd()), unix.LOCK_EX)); err != nil {
		return "", fmt.Errorf("take %s: %w", dir, err)
	}
	path := filepath.Join(dir, name)
	return path, update(path)
}

func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return fmt.Sprintf("%x", sum[:4])
}
