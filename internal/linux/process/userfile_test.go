package process

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/procfs"
)

func TestAFileIsOpenedOnlyAsItsUserCould(t *testing.T) {
	top, err := os.MkdirTemp("", "userfile") // Nobody else may enter the parent of t.TempDir.
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(top)
	text := []byte("text")
	for _, err := range []error{
		os.Mkdir(top+"/closed", 0o700), os.Symlink(top, top+"/link"), unix.Mkfifo(top+"/fifo", 0o666),
		os.WriteFile(top+"/open", text, 0o600), os.WriteFile(top+"/closed/open", text, 0o600),
		os.WriteFile(top+"/private", text, 0o600), os.WriteFile(top+"/leased", text, 0o600),
		os.Chmod(top, 0o755), os.Chmod(top+"/open", 0o644), os.Chmod(top+"/closed/open", 0o644),
		os.Chmod(top+"/leased", 0o644), os.Chmod(top+"/fifo", 0o666),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	leased, err := os.Open(top + "/leased")
	if err != nil {
		t.Fatal(err)
	}
	defer leased.Close()
	if _, err := unix.FcntlInt(leased.Fd(), unix.F_SETLEASE, unix.F_WRLCK); err != nil {
		t.Fatal(err)
	}
	self, err := procfs.Default().Self()
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"open", "closed/open", "private", "link/open", "fifo", "leased"} {
		file, err := ReadPID(self, func(d Dir) (*os.File, error) { return d.OpenFor(54321, top+"/"+name) })
		if (err == nil) != (name == "open") {
			t.Errorf("%s: the error is %v", name, err)
		}
		_ = file.Close()
	}
}
