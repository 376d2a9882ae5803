package output

import (
	"io"
	"os"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/view"
)

func TestRemoveEarlierKeepsTheLinkTheModeAndTheOwner(t *testing.T) {
	testkit.NeedRoot(t)
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("target", []byte("old"), 0o640), os.Chown("target", 1234, 5678), os.Symlink("target", "link"),
		os.Link("target", "backup"), os.WriteFile("notes", []byte("notes"), 0o644), unix.Mkfifo("pipe", 0o600))
	set := checked(t, Paths{"json": "link", "html": "pipe", "markdown": "notes"})
	must(t, set.RemoveEarlier())
	wantFiles(t, "backup", "link", "notes", "pipe")
	wantContent(t, "backup", "old")
	wantContent(t, "notes", "notes")

	must(t, set.write(writing("new"), Replaced.has))
	wantContent(t, "link", "new")
	info, err := os.Lstat("target")
	must(t, err)
	if owner := info.Sys().(*syscall.Stat_t); info.Mode() != 0o640 || owner.Uid != 1234 || owner.Gid != 5678 {
		t.Errorf("the new file has the mode %v and the owner %d:%d", info.Mode(), owner.Uid, owner.Gid)
	}
}

func TestRemoveEarlierSparesWhatHasTakenThePlace(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("report", nil, 0o644), os.WriteFile("other", []byte("other"), 0o644))
	set := checked(t, Paths{"json": "report"})
	must(t, os.Rename("other", "report"), set.RemoveEarlier())
	wantContent(t, "report", "other")
}

func TestAFileHasNoNameWhileItIsWritten(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, checked(t, Paths{"json": "report"}).write(func(w io.Writer, format view.Format, room int) error {
		wantFiles(t)
		return writing("new")(w, format, room)
	}, All.has))
	wantFiles(t, "report")
	wantContent(t, "report", "new")
}
