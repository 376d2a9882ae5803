package procfs

import (
	"errors"
	"fmt"
	"os"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

// sampleFS has init and node (100). The children of node are chromium (110), a zombie (130)
// and a process whose main thread has ended (140). chromium has a child with a lower PID (90)
// and one whose name imitates the file's syntax (120).
var sampleFS = New("testdata/proc")

// files maps paths below a made-up root to their content.
type files map[string]string

func statText(pid, ppid int, start uint64) string {
	return fmt.Sprintf("%d (p) S %d 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1 0 %d\n", pid, ppid, start)
}

// process returns the fewest files that a member needs, with 1 KiB resident.
func process(pid, ppid int, start uint64) files {
	return files{fmt.Sprint(pid, "/stat"): statText(pid, ppid, start), fmt.Sprint(pid, "/status"): "VmRSS: 1 kB\n"}
}

// makeFS writes a root, in which later parts replace the files of earlier ones.
func makeFS(t testing.TB, parts ...files) FS {
	t.Helper()
	root := t.TempDir()
	tree := fstest.MapFS{}
	for _, part := range parts {
		for name, content := range part {
			tree[name] = &fstest.MapFile{Data: []byte(content)}
		}
	}
	must(t, os.CopyFS(root, tree))
	return New(root)
}

func open(t testing.TB, f FS, pid int) *Process {
	t.Helper()
	p, err := f.Open(Member{PID: pid})
	must(t, err)
	t.Cleanup(func() { must(t, p.Close()) })
	return p
}

func kib(n uint64) *uint64 { return new(n * 1024) }

func pidsOf(s Snapshot) []int {
	var pids []int
	for _, m := range s.Members {
		pids = append(pids, m.PID)
	}
	return pids
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

// expectError compares a sentinel by errors.Is, and a typed error by its fields.
func expectError(t testing.TB, got, want error) {
	t.Helper()
	if !errors.Is(got, want) && fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", want) {
		t.Errorf("got error %#v, want %#v", got, want)
	}
}
