package process

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/procfs"
)

const stat = "42 (a) b) S 1 40 30 0 -1 4194560 9 0 0 0 1 2 0 0 20 0 1 0 777 1000 10 " +
	"18446744073709551615 9400 9500 140700 0 0\n"

func TestParseInherited(t *testing.T) {
	for content, want := range map[string]Inherited{
		stat: {40, 30, 140700, 9400},
		strings.Replace(stat, "4194560", "256", 1): {Group: 40, Session: 30}, // not randomised
		strings.Replace(stat, "140700", "0", 1):    {Group: 40, Session: 30}, // hidden
	} {
		if got, err := parseInherited([]byte(content)); got != want || err != nil {
			t.Errorf("%q: got %+v, %v", content, got, err)
		}
	}
	for _, bad := range []string{"", stat[:40], strings.Replace(stat, " 30 ", " -30 ", 1)} {
		if _, err := parseInherited([]byte(bad)); err == nil {
			t.Errorf("accepted %q", bad)
		}
	}
}

var cgroups = map[string]string{
	"0::/\n":                               "",
	"0::/system.slice/a.service\n":         "/system.slice/a.service",
	"0::/system.slice/a.service/payload\n": "/system.slice/a.service",
	"0::/user.slice/user@1.service/app.slice/term.scope\n":         "",
	"4:memory:/b.service\n1:name=systemd:/s.slice/a.service\n0::/": "/s.slice/a.service",
}

func TestParseService(t *testing.T) {
	for content, want := range cgroups {
		groups, err := ParseCgroups(content)
		if got := serviceIn(groups); got != want || err != nil {
			t.Errorf("%q: got %q, %v", content, got, err)
		}
	}
}

func TestLiveProcess(t *testing.T) {
	testkit.NoLeakedDescriptors(t)
	cmd := exec.CommandContext(t.Context(), "sleep", "600")
	cmd.Dir = t.TempDir()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err := errors.Join(os.Symlink(cmd.Dir, cmd.Dir+"/link"), os.WriteFile(cmd.Dir+"/file", []byte("12345"), 0o600))
	if err := errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	process, err := procfs.Default().Open(procfs.Member{PID: cmd.Process.Pid})
	if err != nil {
		t.Fatal(err)
	}
	defer process.Close()
	dir := Dir{process}

	if h, err := dir.Inherited(); h.Session != dir.PID() || h.Group != dir.PID() {
		t.Errorf("inherited: %+v, %v", h, err)
	}
	if fds, err := dir.Descriptors(); fds[0] != os.DevNull {
		t.Errorf("descriptors: %v, %v", fds, err)
	}
	cwd, _ := dir.WorkingDir()
	if resolved, _, err := dir.Resolve(cmd.Dir + "/link"); resolved != cwd || err != nil {
		t.Errorf("resolved to %q, %v; want %q", resolved, err, cwd)
	}
	if content, err := dir.ReadInRoot(cmd.Dir+"/file", 5); string(content) != "12345" {
		t.Errorf("read %q, %v", content, err)
	}
	if _, err := dir.ReadInRoot(cmd.Dir+"/file", 4); !errors.Is(err, errTooLarge) {
		t.Errorf("beyond the limit: %v", err)
	}
	if _, err := dir.Read("no-such-file"); err == nil || IsGone(err) {
		t.Errorf("a missing file must fail, but not as an ended process: %v", err)
	}

	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	if _, err := dir.Descriptors(); !IsGone(err) {
		t.Errorf("after its end: %v", err)
	}
}

func FuzzParsers(f *testing.F) {
	f.Add(stat)
	f.Add("socket:[4711]")
	for content := range cgroups {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		if h, err := parseInherited([]byte(content)); h.Group < 0 || h.Session < 0 || err != nil && h != (Inherited{}) {
			t.Errorf("got %+v, %v", h, err)
		}
		groups, _ := ParseCgroups(content)
		if service := serviceIn(groups); service != "" && !strings.HasSuffix(service, ".service") {
			t.Errorf("got the service %q", service)
		}
		if _, ok := Inode(content, "socket"); ok && !strings.HasPrefix(content, "socket:[") {
			t.Error("found an inode where there is none")
		}
	})
}
