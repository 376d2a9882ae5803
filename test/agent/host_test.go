// Package agent_test runs the real agent, each in a PID namespace of its own.
package agent_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/report"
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

func TestMain(m *testing.M) {
	// Each test runs in a process of its own, which the race detector would keep for a second at its end.
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0 "+os.Getenv("GORACE"))
	broodtest.Main(m, map[string]func([]string) error{"request": requestHelper, "crowd": crowdHelper, "browse": browseHelper})
}

// host is a PID namespace with a place for an agent.
type host struct {
	t             *testing.T
	dir           string
	socket, state string
	agent         *exec.Cmd
	// enter, unless nil, is the command that takes each other one into a container.
	enter []string
}

// newHost returns nil outside the namespace, where the test has then been run.
func newHost(t *testing.T) *host {
	t.Helper()
	t.Parallel()
	if !testkit.InPIDNamespace(t, "--net") {
		return nil
	}
	dir := testkit.TempDir(t)
	return &host{t: t, dir: dir, socket: filepath.Join(dir, "brood.sock"), state: filepath.Join(dir, "state")}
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

func (h *host) start(flags ...string) { h.t.Helper(); h.startAs(h.agentCommand(flags...)) }

func (h *host) startAs(argv []string) {
	h.t.Helper()
	log, err := os.OpenFile(filepath.Join(h.dir, "log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(h.t, err)
	defer log.Close()
	h.agent = h.command(root, argv...)
	h.agent.Stderr = log
	h.launch(h.agent)
	testkit.Eventually(h.t, "the agent", func() bool {
		if !runs(h.agent.Process.Pid) {
			h.t.Fatalf("the agent ended:\n%s", h.log())
		}
		_, err := agentapi.Dial(h.t.Context(), h.socket)
		return err == nil || strings.Contains(err.Error(), "not trusted")
	})
}

func (h *host) signal(sig syscall.Signal) error {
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
	if id := strconv.Itoa(uid); h.enter != nil {
		argv = slices.Concat(h.enter, []string{"--setuid", id, "--setgid", id}, argv)
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = append(os.Environ(), h.env()...)
	if uid != root && h.enter == nil {
		testkit.AsUser(cmd, uid)
	}
	return cmd
}

func (h *host) launch(cmd *exec.Cmd) int {
	h.t.Helper()
	must(h.t, cmd.Start())
	h.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return cmd.Process.Pid
}

// sleeper returns the PID of a process to adopt.
func (h *host) sleeper(uid int) string { return strconv.Itoa(h.launch(h.command(uid, "sleep", "600"))) }

type outcome struct {
	t              *testing.T
	status         int
	stdout, stderr string
}

// finish runs a command with its output in files, which a leak cannot hold up.
func (h *host) finish(cmd *exec.Cmd) outcome {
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
	return outcome{h.t, cmd.ProcessState.ExitCode(), string(stdout), string(stderr)}
}

func (h *host) brood(uid int, args ...string) outcome {
	h.t.Helper()
	return h.finish(h.command(uid, append([]string{testkit.Brood(h.t)}, args...)...))
}

func (h *host) shell(uid int, script string) outcome {
	h.t.Helper()
	return h.finish(h.command(uid, "sh", "-ec", script))
}

// untilExec returns a line of shell that waits until the last background process has
// executed the named program. It starts no process, so it adds none to a job.
func untilExec(name string) string {
	return "until read -r name </proc/$!/comm && [ $name = " + name + " ]; do :; done\n"
}

func (h *host) run(uid int, flags []string, command ...string) *broodtest.Job {
	return broodtest.New(h.t, broodtest.Options{UID: uid, Env: h.env(), Flags: flags}, command...)
}

func (o outcome) want(status int, mentions ...string) outcome {
	o.t.Helper()
	missing := func(words string) bool { return !strings.Contains(o.stdout+o.stderr, words) }
	if o.status != status || slices.ContainsFunc(mentions, missing) {
		o.t.Fatalf("status %d, want %d and %q in:\n%s%s", o.status, status, mentions, o.stdout, o.stderr)
	}
	return o
}

func (o outcome) report() *report.Report {
	o.t.Helper()
	r, err := report.Read(strings.NewReader(o.stdout))
	if err != nil {
		o.t.Fatalf("%v\n%s", err, o.stderr)
	}
	return r
}

func decode[T any](o outcome) (document T) {
	o.t.Helper()
	must(o.t, json.Unmarshal([]byte(o.want(0).stdout), &document))
	return document
}

func (h *host) show(uid int, id string) outcome {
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

// metrics returns each sample by its name with labels.
func (h *host) metrics() map[string]float64 {
	h.t.Helper()
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	answer, err := client.Get("http://" + metricsAddr + "/metrics")
	must(h.t, err)
	defer answer.Body.Close()
	samples := map[string]float64{}
	for lines := bufio.NewScanner(answer.Body); lines.Scan(); {
		if cut := strings.LastIndex(lines.Text(), " "); !strings.HasPrefix(lines.Text(), "#") {
			samples[lines.Text()[:cut]], err = strconv.ParseFloat(lines.Text()[cut+1:], 64)
			must(h.t, err)
		}
	}
	return samples
}

func runs(pid int) bool {
	stat, err := procfs.Default().Stat(pid)
	return err == nil && !stat.Ended()
}

func wantIncomplete(t *testing.T, r *report.Report, reason string) {
	t.Helper()
	if r.Evidence.Complete || r.Job.Open || !strings.Contains(strings.Join(r.Evidence.Reasons, "\n"), reason) {
		t.Errorf("open %v with evidence %+v, want it closed and incomplete for %q", r.Job.Open, r.Evidence, reason)
	}
}

// requestHelper prints the status and body of the answer to METHOD PATH BODY.
func requestHelper(args []string) error {
	request, err := http.NewRequest(args[0], "http://brood"+args[1], strings.NewReader(args[2]))
	if err != nil {
		return err
	}
	answer, err := socketClient(os.Getenv("BROOD_SOCKET")).Do(request)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	fmt.Fprintln(os.Stderr, answer.Status)
	_, err = io.Copy(os.Stdout, answer.Body)
	return err
}

func (h *host) request(uid int, method, path, body string) *exec.Cmd {
	return h.command(uid, broodtest.Helper(h.t, "request", method, path, body)...)
}

// streamExits opens the exit stream, and returns a function that gives its whole lines so far.
func (h *host) streamExits(uid int) (lines func() string) {
	h.t.Helper()
	file, err := os.CreateTemp(h.dir, "exits")
	must(h.t, err)
	defer file.Close()
	reader := h.request(uid, "GET", "/v1/exits", "")
	reader.Stdout, reader.Stderr = file, file
	h.launch(reader)
	read := func() (string, bool) {
		data, _ := os.ReadFile(file.Name())
		return strings.CutPrefix(string(data[:bytes.LastIndexByte(data, '\n')+1]), "200 OK\n")
	}
	testkit.Eventually(h.t, "the stream", func() bool {
		_, begun := read()
		return begun
	})
	return func() string {
		lines, _ := read()
		return lines
	}
}
