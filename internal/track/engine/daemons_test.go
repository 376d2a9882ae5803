//go:build !guest

package engine

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/procfs"
)

const (
	onTCP  = "listen tcp 127.0.0.1:0"
	onUnix = "listen unix" // The kernel chooses a name.
)

// growthOf describes a snapshot's daemons. Each order of the tests is for 64 MiB, so the bound must be a little more.
func growthOf(s *Snapshot) string {
	var words []string
	for _, d := range s.Daemons {
		switch {
		case d.Growth == nil:
			words = append(words, "unbounded")
		case *d.Growth >= 63<<20 && *d.Growth < 96<<20:
			words = append(words, "grew")
		default:
			words = append(words, fmt.Sprint(*d.Growth, " bytes"))
		}
	}
	return strings.Join(words, ", ")
}

// makeFolders makes a home with two repositories, and returns it.
func makeFolders(t *testing.T) string {
	home := testkit.TempDir(t)
	t.Setenv("HOME", home)
	for _, dir := range []string{"repo/package", "repo-2"} {
		must(0, os.MkdirAll(filepath.Join(home, dir), 0o755))(t)
	}
	return home
}

func TestDaemons(t *testing.T) {
	if !testkit.InPIDNamespace(t, "--net") {
		return
	}
	e := start(t, Options{})
	for _, c := range []struct {
		name string
		// The directories are below the home, and are the repository by default.
		job, daemon string
		// before and during are the daemon's orders, and script is what the job runs between them.
		before, script, during string
		want                   string
	}{
		{name: "on TCP", before: onTCP, during: "hold 64", want: "grew"},
		{name: "on a Unix socket", before: onUnix, during: "hold 64", want: "grew"},
		{name: "large already", before: onUnix + ";hold 64", during: "hold 64", want: "grew"},
		{name: "frees it again", before: onUnix, during: "hold 64;free;hold 64;free", want: "grew"},
		{name: "below an older peak", before: onUnix + ";hold 128;free", during: "hold 64;free", want: "grew"},
		{name: "in an older child", before: onUnix + ";spawn;child hold 64", during: "child hold 64", want: "grew"},
		{name: "in a new child", before: onUnix, during: "spawn;child hold 64", want: "grew"},
		{name: "in a reaped child", before: onUnix, during: "spawn;child hold 64;reap", want: "grew"},
		{name: "in a child that listens", before: onUnix + ";spawn;child " + onUnix, during: "child hold 64", want: "grew"},
		{name: "in a child that leaves no trace", before: onUnix + ";ignore-children",
			during: "spawn;child hold 64;reap", want: "unbounded"},
		{name: "in tmpfs", before: onUnix, during: "spool", want: "grew"},
		{name: "exits", before: onTCP, during: "hold 64;exit", want: "unbounded"},
		{name: "listens late", before: "hold 64", during: onUnix + ";hold 64", want: "grew"},
		{name: "below the job", daemon: "repo/package", before: onUnix, during: "hold 64", want: "grew"},
		{name: "above the job", job: "repo/package", before: onUnix, during: "hold 64", want: "grew"},
		{name: "enters from elsewhere", daemon: "repo-2", before: onUnix + ";hold 64",
			during: "cd ../repo;hold 64", want: "grew"},
		{name: "enters from the home", daemon: ".", before: onUnix, during: "cd repo;hold 64", want: "grew"},
		{name: "the job enters", job: ".", before: onUnix + ";hold 64", script: "cd repo", during: "hold 64", want: "grew"},

		{name: "idle", before: onTCP + ";hold 64"},
		{name: "ticks below an older peak", before: onUnix + ";hold 64;free;tick", during: "tick"},
		{name: "reaps an idle child", before: onUnix + ";spawn;child hold 64", during: "reap"},
		{name: "does not listen", before: "connect", during: "hold 64"},
		{name: "in another repository", daemon: "repo-2", before: onUnix, during: "hold 64"},
		{name: "in the home", daemon: ".", before: onUnix, during: "hold 64"},
		{name: "in /tmp", daemon: "..", before: onUnix, during: "hold 64"},
		{name: "the job is in the home", job: ".", before: onUnix, during: "hold 64"},
		{name: "both are in /", job: "../..", daemon: "../..", before: onUnix, during: "hold 64"},
	} {
		t.Run(c.name, func(t *testing.T) {
			home := makeFolders(t)
			d := newFake(t, fakeCommand(t, filepath.Join(home, cmp.Or(c.daemon, "repo"))), strings.Split(c.before, ";")...)
			t.Chdir(filepath.Join(home, cmp.Or(c.job, "repo")))
			job := launchShell(t, e)
			job.run(t, c.script)
			must(0, d.order(strings.Split(c.during, ";")...))(t)
			s := must(job.Close(nil))(t)
			if got := growthOf(s); got != c.want {
				t.Fatalf("got %q, want %q", got, c.want)
			}
			if c.want != "" && (s.Daemons[0].PID != d.cmd.Process.Pid || s.Daemons[0].Name == "") {
				t.Errorf("the daemon is %+v, want PID %d", s.Daemons[0], d.cmd.Process.Pid)
			}
		})
	}
}

func TestTheWorkspaceKeepsADirectoryThatTheJobHasLeft(t *testing.T) {
	if !testkit.InPIDNamespace(t) {
		return
	}
	home := makeFolders(t)
	d := newFake(t, fakeCommand(t, home+"/repo"), onUnix)
	t.Chdir(home)
	job := launchShell(t, start(t, Options{}))
	job.run(t, "(cd repo; read -r _ <&3) &")
	must(0, d.order("hold 64"))(t)
	// A snapshot would look at the job's directories itself.
	testkit.Eventually(t, "the daemon to be found", func() bool { return job.daemons.Grown(nil, process.Now()) != nil })
	job.end()
	if got := growthOf(must(job.Close(nil))(t)); got != "grew" {
		t.Errorf("got %q", got)
	}
}

func TestADaemonThatAnOutsiderStartsDuringTheJob(t *testing.T) {
	if !testkit.InPIDNamespace(t) {
		return
	}
	repo := makeFolders(t) + "/repo"
	t.Chdir(repo)
	job := launchShell(t, start(t, Options{}))
	newFake(t, fakeCommand(t, repo), onUnix, "hold 64", "tick")
	if got := growthOf(must(job.Close(nil))(t)); got != "grew" {
		t.Errorf("got %q", got)
	}
}

func TestMembersAndTheLauncherAreNoDaemons(t *testing.T) {
	if !testkit.InPIDNamespace(t) {
		return
	}
	repo := makeFolders(t) + "/repo"
	t.Chdir(repo)
	defer must(net.Listen("unix", ""))(t).Close()
	e := start(t, Options{})

	older := newFake(t, fakeCommand(t, repo), onUnix)
	adopted := must(e.Adopt(model.Spec{}, procfs.Member{PID: older.cmd.Process.Pid}))(t)
	must(0, older.order("hold 64", "exit"))(t)
	var leak *fakeDaemon
	launched := must(e.Launch(model.Spec{}, func() (int, error) {
		leak = newFake(t, fakeCommand(t, repo), onUnix, "hold 64", "tick")
		return leak.cmd.Process.Pid, nil
	}))(t)
	own := must(unix.Mmap(-1, 0, 64<<20, unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_POPULATE))(t)
	must(0, unix.Munmap(own))(t)
	if got := growthOf(must(launched.Close(nil))(t)); got != "" {
		t.Errorf("a launched job has the daemons %q", got)
	}
	leak.end()
	if got := growthOf(must(adopted.Close(nil))(t)); got != "" {
		t.Errorf("an adopted job has the daemons %q", got)
	}
}

// An agent is root, and is in neither the job's directory nor its namespaces.
func TestDaemonsAreThoseThatTheJobsOwnerSees(t *testing.T) {
	if !testkit.InPIDNamespace(t) {
		return
	}
	repo := makeFolders(t) + "/repo"
	helper := broodtest.Helper(t, "daemon")
	as := func(uid int, namespaces uintptr, orders ...string) *fakeDaemon {
		cmd := testkit.Command(t, helper[0], helper[1:]...)
		cmd.Dir = repo
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: namespaces}
		return newFake(t, testkit.AsUser(cmd, uid), orders...)
	}
	outside := as(testkit.PlainUser, 0, onUnix)
	strangers := []*fakeDaemon{as(testkit.OtherUser, 0, onUnix), as(0, 0, onUnix)}
	container := as(testkit.PlainUser, unix.CLONE_NEWPID|unix.CLONE_NEWNS|unix.CLONE_NEWNET, "spawn", "child "+onUnix)
	root := procfs.Member{PID: as(testkit.PlainUser, 0).cmd.Process.Pid}

	e := start(t, Options{Host: true})
	init := must(e.Lookup(event.ID{}, container.cmd.Process.Pid))(t).ID
	onHost := must(e.Adopt(model.Spec{Owner: testkit.PlainUser}, root))(t)
	inContainer := must(e.Adopt(model.Spec{Owner: testkit.PlainUser, Namespace: init}, root))(t)
	for _, d := range append(strangers, outside) {
		must(0, d.order("hold 64"))(t)
	}
	must(0, container.order("child hold 64"))(t)

	s := must(onHost.Close(nil))(t)
	if growthOf(s) != "grew, grew" || s.Daemons[0].PID != outside.cmd.Process.Pid {
		t.Fatalf("on the host: %+v", s.Daemons)
	}
	innerPID := must(process.ReadPID(s.Daemons[1].PID, process.Dir.Status))(t).NSPIDs[1]
	if s = must(inContainer.Close(nil))(t); growthOf(s) != "grew" || s.Daemons[0].PID != innerPID {
		t.Errorf("in the container: %+v, want PID %d", s.Daemons, innerPID)
	}
}

func TestTheSamePathInAnotherMountNamespaceIsNotTheWorkspace(t *testing.T) {
	if !testkit.InPIDNamespace(t) {
		return
	}
	repo := makeFolders(t) + "/repo"
	must(0, unix.Mount("tmpfs", repo, "tmpfs", 0, ""))(t)
	cmd := fakeCommand(t, repo)
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNS}
	d := newFake(t, cmd, onUnix)
	must(0, unix.Unmount(repo, 0))(t)
	t.Chdir(repo)
	job := launchShell(t, start(t, Options{}))
	must(0, d.order("hold 64"))(t)
	if got := growthOf(must(job.Close(nil))(t)); got != "" {
		t.Errorf("got %q", got)
	}
}
