// Package agent_test tests the built `brood agent`. Each test runs beside the others, in
// PID, mount and network namespaces of its own.
package agent_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/procfs"
)

const (
	root  = 0
	alice = testkit.PlainUser
	bob   = testkit.OtherUser
	// The network namespace is the test's own, so the port is free.
	metricsAddr = "127.0.0.1:9477"
)

var helpers = map[string]func([]string) error{"request": requestHelper, "flood": floodHelper}

func TestMain(m *testing.M) { broodtest.Main(m, helpers) }

// host is the machine that a test sees: its namespaces, and the files of its agent.
type host struct {
	t             *testing.T
	dir           string
	socket, state string
	agent         *exec.Cmd
	// enter, unless nil, is a prefix for command lines that runs them in a container.
	enter []string
}

// isolate runs body beside the other tests, in new namespaces in which no agent runs yet.
func isolate(t *testing.T, body func(*host)) {
	t.Helper()
	t.Parallel()
	if testkit.InPIDNamespace(t, "--net") {
		dir := testkit.TempDir(t)
		body(&host{t: t, dir: dir, socket: filepath.Join(dir, "brood.sock"), state: filepath.Join(dir, "state")})
	}
}

// withAgent is like isolate, and first starts an agent with the default flags.
func withAgent(t *testing.T, body func(*host)) {
	t.Helper()
	isolate(t, func(h *host) {
		h.start()
		body(h)
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (h *host) agentCommand(flags ...string) []string {
	return append([]string{testkit.Brood(h.t), "agent", "--state-dir", h.state}, flags...)
}

// start starts the agent, and waits until it answers.
func (h *host) start(flags ...string) {
	h.t.Helper()
	h.startAs(h.agentCommand(flags...))
}

func (h *host) startAs(argv []string) {
	h.t.Helper()
	log, err := os.OpenFile(filepath.Join(h.dir, "log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(h.t, err)
	defer log.Close()
	h.agent = h.command(root, argv...)
	h.agent.Stderr = log
	h.launch(h.agent)
	testkit.Eventually(h.t, "the agent", func() bool {
		if !isRunning(h.agent.Process.Pid) {
			h.t.Fatalf("the agent ended:\n%s", h.log())
		}
		_, err := agentapi.Dial(h.t.Context(), h.socket)
		return err == nil || strings.Contains(err.Error(), "not trusted")
	})
}

// stopAgent signals the agent, and returns the result of waiting for it.
func (h *host) stopAgent(sig syscall.Signal) error {
	must(h.t, h.agent.Process.Signal(sig))
	return h.agent.Wait()
}

func (h *host) log() string {
	data, _ := os.ReadFile(filepath.Join(h.dir, "log"))
	return string(data)
}

func (h *host) env() []string {
	return []string{"BROOD_SOCKET=" + h.socket, "PATH=" + filepath.Dir(testkit.Brood(h.t)) + ":" + os.Getenv("PATH")}
}

func (h *host) command(uid int, argv ...string) *exec.Cmd {
	if h.enter != nil {
		id := strconv.Itoa(uid)
		argv = slices.Concat(h.enter, []string{"--setuid", id, "--setgid", id}, argv)
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = append(os.Environ(), h.env()...)
	if uid != root && h.enter == nil {
		testkit.AsUser(cmd, uid)
	}
	return cmd
}

// launch starts a command that is killed when the test ends, and returns its PID.
func (h *host) launch(cmd *exec.Cmd) int {
	h.t.Helper()
	must(h.t, cmd.Start())
	h.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return cmd.Process.Pid
}

// sleeper starts a process for a job to adopt, and returns its PID.
func (h *host) sleeper(uid int) string { return strconv.Itoa(h.launch(h.command(uid, "sleep", "600"))) }

// finish runs a command to its end. The output goes to files, because a leaked process
// would keep a pipe open.
func (h *host) finish(cmd *exec.Cmd) commandResult {
	h.t.Helper()
	var files [2]*os.File
	for i := range files {
		file, err := os.CreateTemp(h.dir, "output")
		must(h.t, err)
		defer file.Close()
		files[i] = file
	}
	cmd.Stdout, cmd.Stderr = files[0], files[1]
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		must(h.t, err)
	}
	stdout, _ := os.ReadFile(files[0].Name())
	stderr, _ := os.ReadFile(files[1].Name())
	return commandResult{t: h.t, status: cmd.ProcessState.ExitCode(), stdout: string(stdout), stderr: string(stderr)}
}

func (h *host) exec(uid int, argv ...string) commandResult {
	h.t.Helper()
	return h.finish(h.command(uid, argv...))
}

func (h *host) brood(uid int, args ...string) commandResult {
	h.t.Helper()
	return h.exec(uid, append([]string{testkit.Brood(h.t)}, args...)...)
}

func (h *host) shell(uid int, script string) commandResult {
	h.t.Helper()
	return h.exec(uid, "sh", "-ec", script)
}

// untilExec returns a line of shell that waits until the last background process has
// executed the named program. It starts no process, so it adds none to a job.
func untilExec(name string) string {
	return "until read -r name </proc/$!/comm && [ $name = " + name + " ]; do :; done\n"
}

// newRun prepares a `brood run` that uses the agent.
func (h *host) newRun(uid int, flags []string, command ...string) *broodtest.Job {
	return broodtest.New(h.t, broodtest.Options{UID: uid, Env: h.env(), Flags: flags}, command...)
}

// stop and show print the job's report as JSON.
func (h *host) stop(uid int, id string, flags ...string) commandResult {
	h.t.Helper()
	return h.brood(uid, append([]string{"job", "stop", "--id", id, "--json", "-", "--quiet"}, flags...)...)
}

func (h *host) show(uid int, id string) commandResult {
	h.t.Helper()
	return h.brood(uid, "job", "show", "--id", id, "--json", "-", "--quiet")
}

func (h *host) jobs(uid int) []agentapi.Job {
	h.t.Helper()
	return decode[agentapi.JobList](h.brood(uid, "job", "list", "--json")).Jobs
}

func (h *host) awaitNoOpenJob() {
	h.t.Helper()
	testkit.Eventually(h.t, "the agent to close the job", func() bool {
		return !slices.ContainsFunc(h.jobs(root), func(job agentapi.Job) bool { return job.State == agentapi.Open })
	})
}

func isRunning(pid int) bool {
	stat, err := procfs.Default().Stat(pid)
	return err == nil && !stat.Ended()
}

// otherPIDs lists the namespace's processes, including zombies, except for init and the test.
func otherPIDs(t *testing.T) []int {
	pids, err := procfs.Default().PIDs()
	must(t, err)
	return slices.DeleteFunc(pids, func(pid int) bool { return pid == 1 || pid == os.Getpid() })
}
