package action_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/procfs"
)

// A machine has an agent, and a PATH with brood and the stand-ins. It must be made inside InPIDNamespace.
type machine struct{ path, socket, hooks string }

func newMachine(t *testing.T) machine {
	t.Helper()
	dir, repo := testkit.TempDir(t), testkit.RepoRoot(t)
	m := machine{path: dir + ":/usr/bin:/bin", socket: dir + "/brood.sock", hooks: dir + "/hooks"}
	must(t, os.CopyFS(m.hooks, os.DirFS(filepath.Join(repo, "deploy/hooks"))))
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join(repo, "test/action/testdata"))))
	must(t, os.Symlink(testkit.Brood(t), filepath.Join(dir, "brood")))
	must(t, os.Symlink(testkit.NeedProgram(t, "node"), filepath.Join(dir, "node")))
	for _, name := range []string{"npm", "npx", "gh", "docker", "forward"} {
		must(t, os.Symlink("stand-in", filepath.Join(dir, name)))
	}

	agent := testkit.Command(t, testkit.Brood(t), "agent", "--socket", m.socket, "--state-dir", dir+"/state")
	must(t, agent.Start())
	t.Cleanup(func() { _ = agent.Wait() })
	testkit.Eventually(t, "the agent", func() bool {
		_, err := agentapi.Dial(t.Context(), m.socket)
		return err == nil
	})
	return m
}

// A job is one run of a recipe. The imitations of the runners start its steps with [job.run].
type job struct {
	machine
	t         *testing.T
	workspace string
	env       []string
	// cancel is set until the runner has cancelled the job, which it does once the tests hang.
	cancel bool
	// outlastsCancel is set if the job will run on after that.
	outlastsCancel bool
	// wanted has the patterns that the report should match.
	wanted []string
	// reports returns what the runner has published, or would if the job ended now.
	reports func() string
	// status is that of the first step that failed.
	status int
	// outputWait is how long the runner waits for a step's output after the step has exited.
	outputWait time.Duration
	// heldOpen is set if a step's output stayed open for longer.
	heldOpen bool
}

// newJob prepares a job whose tests behave as the stand-in for npm does for that word.
func (m machine) newJob(t *testing.T, tests string) *job {
	t.Helper()
	j := &job{machine: m, t: t, workspace: testkit.TempDir(t), outlastsCancel: tests == "ignores"}
	j.env = []string{"PATH=" + m.path, "BROOD_SOCKET=" + m.socket, "TESTS=" + tests, "READY=" + j.file("ready")}
	j.outputWait = 5 * time.Second // That is how long GitHub's runner waits.
	j.write("log", "")
	t.Cleanup(j.killAll)
	return j
}

func (j *job) file(name string) string { return filepath.Join(j.workspace, name) }
func (j *job) log() string             { return read(j.t, j.file("log")) }

func (j *job) write(name, content string) (path string) {
	must(j.t, os.WriteFile(j.file(name), []byte(content), 0o644))
	return j.file(name)
}

func (j *job) exists(name string) bool { return syscall.Access(j.file(name), 0) == nil }

// render returns a saved report as Markdown, or "" if there is none.
func (j *job) render(name string) string {
	text, _ := testkit.Command(j.t, testkit.Brood(j.t), "report", "--quiet", "--markdown", "-", j.file(name)).Output()
	return string(text)
}

// artifacts returns the report among a job's artifacts, or "" unless all of them exist.
func (j *job) artifacts(names []string) string {
	at := slices.IndexFunc(names, func(name string) bool { return strings.HasSuffix(name, ".json") })
	if at < 0 || slices.ContainsFunc(names, func(name string) bool { return !j.exists(name) }) {
		return ""
	}
	return j.render(names[at])
}

// processes returns the job's live processes, by ascending PID. All of them work in its directory.
func (j *job) processes() (members []procfs.Stat) {
	pids, err := procfs.Default().PIDs()
	must(j.t, err)
	slices.Sort(pids)
	for _, pid := range pids {
		if dir, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid)); strings.HasPrefix(dir+"/", j.workspace+"/") {
			if stat, err := procfs.Default().Stat(pid); err == nil {
				members = append(members, stat)
			}
		}
	}
	return members
}

func (j *job) killAll() {
	testkit.Eventually(j.t, "the end of the job's processes", func() bool {
		members := j.processes()
		for _, p := range members {
			_ = syscall.Kill(p.PID, syscall.SIGKILL)
		}
		return len(members) == 0
	})
}

// A shell is the process that a runner starts for a step.
type shell struct {
	pid            int
	exited, closed chan struct{}
	// abandoned is set if the runner no longer waits for the shell or its output.
	abandoned bool
}

func happensWithin(event <-chan struct{}, limit time.Duration) bool {
	select {
	case <-event:
		return true
	case <-time.After(limit):
		return false
	}
}

// run runs a step in a process group of its own, with a pipe as its output. If the job is to
// be cancelled, it calls cancel once the tests hang.
func (j *job) run(cmd *exec.Cmd, cancel func(*shell)) {
	j.t.Helper()
	output, input, err := os.Pipe()
	must(j.t, err)
	log, err := os.OpenFile(j.file("log"), os.O_WRONLY|os.O_APPEND, 0)
	must(j.t, err)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = j.workspace, slices.Concat(j.env, cmd.Env), input, input
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(j.t, errors.Join(cmd.Start(), input.Close()))
	s := &shell{pid: cmd.Process.Pid, exited: make(chan struct{}), closed: make(chan struct{})}
	go func() {
		defer close(s.closed)
		_, _ = io.Copy(log, output)
		_, _ = log.Close(), output.Close()
	}()
	go func() {
		defer close(s.exited)
		_ = cmd.Wait()
	}()

	testkit.Eventually(j.t, "the step", func() bool {
		if j.cancel && j.exists("ready") {
			j.cancel = false
			cancel(s)
		}
		return s.abandoned || happensWithin(s.exited, time.Millisecond)
	})
	if s.abandoned {
		return
	}
	if j.status == 0 {
		j.status = cmd.ProcessState.ExitCode()
	}
	if !happensWithin(s.closed, j.outputWait) {
		j.heldOpen = true
	}
}

// giveUpOn abandons a step that outlasts its cancellation, as each runner does in the end. To spare
// the tests both long waits and failures on a busy machine, it does so once the wanted report is there.
func (j *job) giveUpOn(s *shell) {
	if j.outlastsCancel {
		testkit.Eventually(j.t, "the report", func() bool { return len(j.missingIn(j.reports())) == 0 })
		s.abandoned = true
	}
}

func (j *job) missingIn(report string) []string {
	return slices.DeleteFunc(slices.Clone(j.wanted), func(pattern string) bool {
		return regexp.MustCompile(pattern).MatchString(report)
	})
}

// terminate sends TERM to a process, and waits for it to go until the deadline.
func terminate(pid int, deadline time.Time) {
	for err := syscall.Kill(pid, syscall.SIGTERM); err == nil && time.Now().Before(deadline); err = syscall.Kill(pid, 0) {
		time.Sleep(20 * time.Millisecond)
	}
}
