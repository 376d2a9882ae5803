package reap

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/testkit"
)

func TestSplitAtTempRoot(t *testing.T) {
	roots := []string{"/tmp", "/tmp/job/temp"}
	for profile, want := range map[string]string{
		"/tmp/a/B c": "/tmp + a/B c", "/tmp/job/temp/p": "/tmp/job/temp + p",
		"/tmp": "", "/tmp/job": "", "/tmp/job/temp": "", "/": "", "/tmpx/p": "", "/tmp/../etc": "", "p": "", "": "",
	} {
		root, below, err := splitAtTempRoot(profile, roots)
		if (err != nil) != (want == "") || err == nil && root+" + "+below != want {
			t.Errorf("%q: got %q, %q, %v", profile, root, below, err)
		}
	}
}

func TestRemove(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	testkit.NoLeakedDescriptors(t)
	for want, change := range map[string]func(*Profiles, string) error{
		"":                  func(*Profiles, string) error { return nil },
		"too old":           func(ps *Profiles, _ string) error { ps.BornAfter = time.Now().Add(time.Hour); return nil },
		"leave all":         func(ps *Profiles, _ string) error { ps.LeaveAll = errors.New("leave all"); return nil },
		"not the directory": func(ps *Profiles, _ string) error { ps.List[0].File = &process.FileID{}; return nil },
		"ambiguous": func(ps *Profiles, dir string) error {
			ps.List = append(ps.List, findings.Profile{Path: dir, Err: errors.New("ambiguous")})
			return nil
		},
		"directories deep": func(_ *Profiles, dir string) error {
			return os.MkdirAll(dir+strings.Repeat("/d", maxDepth+1), 0o700)
		},
		"uses it": func(_ *Profiles, dir string) error {
			file, err := os.Open(dir + "/file")
			t.Cleanup(func() { file.Close() })
			return err
		},
	} {
		outside := testkit.TempDir(t)
		dir := filepath.Join(outside, "profile")
		ps := Profiles{List: []findings.Profile{{Path: dir}}, TooOld: errors.New("too old")}
		ps.BornAfter = time.Now().Add(-time.Minute)
		if err := errors.Join(
			os.MkdirAll(dir+"/sub", 0o700), os.WriteFile(dir+"/file", nil, 0o400),
			syscall.Mkfifo(dir+"/sub/fifo", 0o600), os.WriteFile(outside+"/target", nil, 0o600),
			os.Symlink(outside, dir+"/sub/up"), os.Symlink("../target", dir+"/link"),
			change(&ps, dir),
		); err != nil {
			t.Fatal(err)
		}
		preview := reportEntries(ps.preview(nil))
		got := reportEntries(ps.Remove())
		_, fileErr := os.Stat(dir + "/file")
		_, targetErr := os.Stat(outside + "/target")
		if len(got) != 1 || got[0].Removed != (want == "") || !strings.Contains(got[0].Reason, want) ||
			preview[0].Reason != got[0].Reason || (fileErr != nil) != got[0].Removed || targetErr != nil {
			t.Errorf("%q: previewed %+v, got %+v; %v, %v", want, preview, got, fileErr, targetErr)
		}
	}
}

func TestHostProfileMayPrecedeItsTreeByAMinute(t *testing.T) {
	root := process.ID{StartTicks: 12345}
	bornAfter := profilesOf(findings.Tree{RootStartTicks: root.StartTicks}).BornAfter
	if lead := root.StartedAt().Sub(bornAfter).Round(5 * time.Second); lead != time.Minute {
		t.Errorf("got %v", lead)
	}
}
