// The guests' kernels come without their modules, of which FUSE is one.
//go:build !guest

package wait_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/wait"
	"github.com/brood/brood/internal/testkit"
)

// mountDead mounts a FUSE file system that has a file of every name but "missing". It lets those be opened, and answers
// nothing else until abort is called.
func (j *job) mountDead() (dir string, abort func()) {
	device, err := unix.Open("/dev/fuse", unix.O_RDWR|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	testkit.Need(j, err == nil, "FUSE: %v", err)
	dir = testkit.TempDir(j)
	j.must(unix.Mount("dead", dir, "fuse", 0, fmt.Sprintf("fd=%d,rootmode=40000,user_id=0,group_id=0", device)))
	requests := os.NewFile(uintptr(device), "fuse")
	abort = sync.OnceFunc(func() {
		_ = requests.Close()
		_ = unix.Unmount(dir, unix.MNT_FORCE|unix.MNT_DETACH)
	})
	go func() {
		for buffer := make([]byte, 1<<17); ; {
			n, err := requests.Read(buffer)
			if err != nil {
				return
			}
			if body := answer(buffer[:n]); body != nil {
				header := binary.NativeEndian.AppendUint64(nil, uint64(16+len(body)))
				_, _ = requests.Write(slices.Concat(header, buffer[8:16], body))
			}
		}
	}()
	return dir, abort
}

// answer follows linux/fuse.h.
func answer(request []byte) (body []byte) {
	const lookup, open, initialise = 1, 14, 26
	order := binary.NativeEndian
	switch order.Uint32(request[4:]) {
	case initialise:
		body = make([]byte, 64)
		order.PutUint32(body, 7)
		order.PutUint32(body[4:], 31)
		order.PutUint32(body[12:], 1<<18) // One lookup does not hold up the next.
	case lookup:
		if !strings.Contains(string(request), "missing") {
			body = make([]byte, 128)
			copy(body, request[8:16])                       // Each lookup gives a new node.
			order.PutUint64(body[16:], 600)                 // The name is valid for so many seconds,
			order.PutUint64(body[24:], 600)                 // and so are the attributes.
			order.PutUint64(body[48:], 4096)                // This is the size.
			order.PutUint32(body[100:], unix.S_IFREG|0o644) // This is the mode.
		}
	case open:
		body = make([]byte, 16)
	}
	return body
}

func TestADeadMount(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	j := &job{T: t}
	dir, abort := j.mountDead()
	defer abort()
	file, missing := filepath.Join(dir, "file"), filepath.Join(dir, "missing")
	j.want(j.start("stat="+missing), wait.Wait{On: wait.Disk, Detail: missing})
	reader := j.start("open=" + file + " read-opened")
	j.want(reader, wait.Wait{On: wait.Disk, Detail: file})

	// Reading this member's argument waits for the same page as the member does.
	blocking := j.start("open=" + file + "2 stat-mapped")
	later := j.start("sleep")
	j.await(blocking, func(a wait.Activity) bool { return strings.Contains(a.Unknown, "do not answer") })
	for range 20 {
		j.want(later, asleep)
		j.want(reader, wait.Wait{On: wait.Disk, Detail: file})
	}
	testkit.Eventually(t, "one reading to be left", func() bool { return countReadings() == 1 })
	abort()
	testkit.Eventually(t, "that reading to end", func() bool { return countReadings() == 0 })
}

func countReadings() int {
	stacks := make([]byte, 1<<20)
	return strings.Count(string(stacks[:runtime.Stack(stacks, true)]), "wait.(*reading).run(")
}
