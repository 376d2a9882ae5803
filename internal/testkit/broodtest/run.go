// Package broodtest runs the real `brood run` for tests, and decodes its report.
package broodtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/linux/child"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
)

// Options says how to run brood. The zero value runs it as ourselves, with its
// defaults, and with no agent in reach.
type Options struct {
	// Flags go to `brood run`.
	Flags []string
	// UID, unless 0, is the user to run as, with Capabilities as ambient ones.
	UID          int
	Capabilities []uintptr
	// Dir is the working directory, by default a new one that the user owns.
	Dir string
	// Env is added to our environment. It may set BROOD_SOCKET.
	Env []string
	// Wrapper is a command that brood's command line is appended to.
	Wrapper []string
}

// Job is one `brood run`.
type Job struct {
	// Cmd may be changed before Start. Unless they are replaced, its output
	// streams go to files, so that leaked processes cannot hold up Wait.
	Cmd *exec.Cmd

	t     testing.TB
	files string
}

// Result is what a finished `brood run` left.
type Result struct {
	*report.Report
	// Status is brood's exit status, as a shell would give it.
	Status         int
	Stdout, Stderr string
}

// Run runs a command under brood, and fails the test unless the status is 0.
func Run(t testing.TB, options Options, command ...string) Result {
	t.Helper()
	result := New(t, options, command...).Start().Wait()
	if result.Status != 0 {
		t.Fatalf("brood run: status %d\n%s", result.Status, result.Stderr)
	}
	return result
}

// New prepares a job. brood is killed if it outlives the test; what the command
// leaves behind is for the test to end, or for [testkit.InPIDNamespace].
func New(t testing.TB, options Options, command ...string) *Job {
	t.Helper()
	tempDir := func() string {
		if options.UID != 0 {
			return testkit.UserTempDir(t, options.UID)
		}
		return testkit.TempDir(t)
	}
	j := &Job{t: t, files: tempDir()}
	argv := slices.Concat(options.Wrapper,
		[]string{testkit.Brood(t), "run", "--json", j.ReportPath()}, options.Flags, []string{"--"}, command)
	j.Cmd = testkit.Command(t, argv[0], argv[1:]...)
	if j.Cmd.Dir = options.Dir; options.Dir == "" {
		j.Cmd.Dir = tempDir()
	}
	j.Cmd.Env = slices.Concat(j.Cmd.Environ(), []string{"BROOD_SOCKET=" + j.path("no-agent.sock")}, options.Env)
	j.Cmd.Stdout, j.Cmd.Stderr = j.create("stdout"), j.create("stderr")
	if options.UID != 0 {
		testkit.AsUser(j.Cmd, options.UID, options.Capabilities...)
	}
	return j
}

// Start starts brood.
func (j *Job) Start() *Job {
	j.t.Helper()
	if err := j.Cmd.Start(); err != nil {
		j.t.Fatal(err)
	}
	j.t.Cleanup(func() { _ = j.Cmd.Wait() }) // collects brood if the test did not
	return j
}

// Wait waits for brood, and fails the test if there is no report.
func (j *Job) Wait() Result {
	j.t.Helper()
	err := j.Cmd.Wait()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		j.t.Fatal(err)
	}
	if _, err := os.Stat(j.ReportPath()); err != nil {
		j.t.Fatalf("brood run wrote no report: %v\n%s", j.Cmd.ProcessState, j.Stderr())
	}
	return Result{
		Report: ReadReport(j.t, j.ReportPath()),
		Status: child.ShellStatus(j.Cmd.ProcessState.Sys().(syscall.WaitStatus)),
		Stdout: j.Stdout(),
		Stderr: j.Stderr(),
	}
}

// AwaitReport returns the first report that brood saves, such as a checkpoint, of which holds is true.
func (j *Job) AwaitReport(what string, holds func(*report.Report) bool) (r *report.Report) {
	j.t.Helper()
	testkit.Eventually(j.t, "a report on "+what, func() bool {
		var err error
		r, err = report.Load(j.ReportPath())
		return err == nil && holds(r)
	})
	return r
}

// ReportPath is where brood writes its JSON.
func (j *Job) ReportPath() string { return j.path("report.json") }

// Stdout returns what the command has written so far.
func (j *Job) Stdout() string { return j.read("stdout") }

// Stderr returns what brood and the command have written so far.
func (j *Job) Stderr() string { return j.read("stderr") }

func (j *Job) path(name string) string { return filepath.Join(j.files, name) }

func (j *Job) create(name string) *os.File {
	file, err := os.OpenFile(j.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		j.t.Fatal(err)
	}
	j.t.Cleanup(func() { _ = file.Close() })
	return file
}

func (j *Job) read(name string) string {
	data, err := os.ReadFile(j.path(name))
	if err != nil {
		j.t.Fatal(err)
	}
	return string(data)
}

// ReadReport decodes a report, and fails the test on a field that it does not know.
func ReadReport(t testing.TB, path string) *report.Report {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	decoder := json.NewDecoder(file)
	decoder.DisallowUnknownFields()
	var r report.Report
	if err := decoder.Decode(&r); err != nil {
		t.Fatalf("decode %s: %v", path, err)
	}
	return &r
}

// WriteReport saves a report as JSON, and returns the path.
func WriteReport(t testing.TB, r *report.Report, path string) string {
	t.Helper()
	var out bytes.Buffer
	if err := errors.Join(report.WriteJSON(&out, r), os.WriteFile(path, out.Bytes(), 0o644)); err != nil {
		t.Fatal(err)
	}
	return path
}
