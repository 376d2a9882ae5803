package output

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/view"
	"github.com/brood/brood/internal/view/markdown"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func checked(t *testing.T, paths Paths) *Set {
	t.Helper()
	set, err := Check(paths)
	must(t, err)
	return set
}

func writing(words string) renderer {
	return func(w io.Writer, _ view.Format, _ int) error { _, err := io.WriteString(w, words); return err }
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q, %v; want %q", path, got, err, want)
	}
}

func wantFiles(t *testing.T, want ...string) {
	t.Helper()
	if got, _ := filepath.Glob("*"); fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("the directory has %q, want %q", got, want)
	}
}

func TestCheckAndAFailedWriteChangeNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("old", []byte("old"), 0o600))
	set := checked(t, Paths{"json": "old", "html": "page", "markdown": "notes"})
	wantFiles(t, "old")
	render := func(w io.Writer, format view.Format, room int) error {
		if format.Flag == "json" {
			return unix.ENOSPC
		}
		return writing("new")(w, format, room)
	}
	if err := set.write(render, All.has); !errors.Is(err, unix.ENOSPC) || !strings.Contains(err.Error(), "--json old") {
		t.Errorf("error: %v", err)
	}
	wantFiles(t, "notes", "old", "page")
	wantContent(t, "old", "old")
	wantContent(t, "page", "new")
}

func TestCheckRefuses(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("file", nil, 0o600), os.Link("file", "twin"))
	must(t, os.Symlink("new", "link"), os.Symlink("loop", "loop"))
	for cause, all := range map[string][]Paths{
		"create the directory gone/": {{"json": "gone/a"}},
		"is a directory":             {{"json": "."}, {"html": "gone/"}},
		"not a directory":            {{"json": "file/a"}},
		"symbolic links":             {{"json": "loop"}},
		"too long":                   {{"json": strings.Repeat("a", 300)}},
		"is not open":                {{"json": "/dev/fd/987"}},
		"both name": {
			{"json": "-", "html": "-"}, {"json": "-", "markdown": "/dev/stdout"}, {"json": "a", "html": "./a"},
			{"json": "file", "html": "twin"}, {"json": "link", "markdown": "new"},
		},
	} {
		for _, paths := range all {
			if _, err := Check(paths); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("%+v: %v; want %q", paths, err, cause)
			}
		}
	}
	checked(t, Paths{"json": os.DevNull, "html": os.DevNull, "markdown": strings.Repeat("a", 255)})
}

func TestReplaceIsAtomicAndKeepsModeAndLink(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("target", []byte("old"), 0o600), os.Chmod("target", 0o646), os.Link("target", "reader"),
		os.Mkdir("dir", 0o700), os.Symlink("../target", "dir/link"))
	must(t, checked(t, Paths{"json": "dir/link"}).write(writing("new"), All.has))
	wantContent(t, "target", "new")
	wantContent(t, "reader", "old")
	if info, err := os.Lstat("target"); err != nil || info.Mode() != 0o646 {
		t.Errorf("target: %v, %v", info.Mode(), err)
	}
}

func TestWhatTheCommandDoesMeanwhile(t *testing.T) {
	root := t.TempDir()
	work := filepath.Join(root, "work")
	must(t, os.MkdirAll(work+"/out", 0o700), os.WriteFile(root+"/precious", []byte("mine"), 0o600))
	t.Chdir(work)
	set := checked(t, Paths{"json": "a", "html": "out/b"})
	must(t, os.RemoveAll(work), os.Mkdir(work, 0o700), os.Symlink(root+"/precious", work+"/a"))
	set.restoreDirectories(All)
	must(t, set.write(writing("new"), All.has))
	wantContent(t, work+"/a", "new")
	wantContent(t, work+"/out/b", "new")
	wantContent(t, root+"/precious", "mine")
}

func TestMarkdownIsAppendedUnderTheLimit(t *testing.T) {
	t.Chdir(t.TempDir())
	before := strings.Repeat("x", markdown.MaxBytes-500)
	must(t, os.WriteFile("summary", []byte(before), 0o600))
	must(t, checked(t, Paths{"markdown": "summary"}).WriteReport(reporttest.Troubled()))
	got, _ := os.ReadFile("summary")
	if !strings.HasPrefix(string(got), before+"\n\n### brood") || len(got) >= markdown.MaxBytes {
		t.Errorf("%d bytes, ending in %q", len(got), got[len(before):])
	}
}

func TestDescriptorKeepsItsOffset(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_CREAT, 0o600)
	must(t, err)
	defer unix.Close(fd)
	_, first := unix.Write(fd, []byte("1"))
	must(t, first, checked(t, Paths{"json": fmt.Sprint("/dev/fd/", fd)}).write(writing("2"), All.has))
	_, err = unix.Write(fd, []byte("3"))
	must(t, err)
	wantContent(t, path, "123")
}

func TestFIFO(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, unix.Mkfifo("fifo", 0o600))
	set := checked(t, Paths{"json": "fifo"})
	much := strings.Repeat("x", 1<<20)
	received := make(chan []byte)
	go func() {
		data, _ := os.ReadFile("fifo")
		received <- data
	}()
	must(t, set.write(writing(much), All.has))
	if got := <-received; string(got) != much {
		t.Errorf("the reader got %d bytes", len(got))
	}

	defer func(a, b time.Duration) { readerTimeout, stallTimeout = a, b }(readerTimeout, stallTimeout)
	readerTimeout, stallTimeout = time.Millisecond, time.Millisecond
	if err := set.write(writing(much), All.has); err == nil || !strings.Contains(err.Error(), "start its reader") {
		t.Errorf("without a reader: %v", err)
	}
	idle, err := os.OpenFile("fifo", os.O_RDONLY|unix.O_NONBLOCK, 0)
	must(t, err)
	defer idle.Close()
	if err := set.write(writing(much), All.has); err == nil || !strings.Contains(err.Error(), "took nothing") {
		t.Errorf("with an idle reader: %v", err)
	}
}
