// Package hangs_test tests what brood says of jobs that hang, and of jobs that only seem to.
package hangs_test

import (
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/internal/testkit/suite"
)

var pid = regexp.MustCompile(` \(pid \d+\)`)

// plain joins wrapped lines, and leaves out the PIDs.
func plain(output string) string {
	return pid.ReplaceAllString(strings.Join(strings.Fields(output), " "), "")
}

// top returns the part of a stopped job's summary between its headline and its first row.
func top(t *testing.T, result broodtest.Result) string {
	t.Helper()
	match := regexp.MustCompile(`(?m)^brood: .* after .*\n((?s).*?)^  Stopped `).FindStringSubmatch(result.Stderr)
	if match == nil {
		t.Fatalf("no summary of a stop:\n%s", result.Stderr)
	}
	return plain(match[1])
}

// expectChain waits until brood warns of a stall in these words, cancels the job, and expects them in the summary too.
func expectChain(t *testing.T, options broodtest.Options, pattern string, command ...string) {
	t.Helper()
	want := regexp.MustCompile(pattern)
	options.Flags = append(options.Flags, "--warn-stall", "1s", "--kill-leaks")
	options.Env = []string{"BROOD=" + testkit.Brood(t)}
	job := broodtest.New(t, options, command...)
	stdin, err := job.Cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	defer stdin.Close()
	job.Start()
	defer func() {
		_ = job.Cmd.Process.Signal(syscall.SIGTERM) // If this fails, Wait says why.
		result := job.Wait()
		if got := top(t, result); t.Failed() || !want.MatchString(got) {
			t.Errorf("want %s:\n%s", want, result.Stderr)
		}
	}()
	testkit.Eventually(t, "a warning", func() bool {
		return want.MatchString(plain(strings.ReplaceAll(job.Stderr(), "brood:", "")))
	})
}

func shell(script string) []string { return []string{"sh", "-c", script} }

func python(script string) []string {
	return []string{suite.Python, "-c", "import os, socket, subprocess\n" + script}
}

func TestEachKindOfHangIsExplained(t *testing.T) {
	for name, c := range map[string]struct {
		command []string
		want    string
	}{
		"lock": {
			shell(`"$BROOD" mark publishes; flock -o lock flock lock true`),
			`Stuck in "publishes", for \S+ s: a deadlock .*flock waits for a lock that flock holds: /\S+ ?lock`,
		},
		"full pipe": {
			python(`subprocess.Popen(["seq", "1000000"], stdout=subprocess.PIPE).wait()`),
			`Stuck for \S+ s: a deadlock python3 waits for seq seq is blocked writing its stdout to a full pipe`,
		},
		"prompt": {shell(`head -n 1 | cat`), `Stuck .* head waits for input on stdin`},
		"orphan": {
			shell(`out=$(sh -c 'sleep 600 &')`),
			`Stuck .* sh reads a pipe that sleep holds open sleep sleeps; its parent, sh, exited at `,
		},
		"server": {
			python(`server = socket.create_server(("127.0.0.1", 0))
if os.fork() == 0:
    client = server.accept()
    os.execvp("sleep", ["sleep", "600", str(os.dup2(client[0].fileno(), 9))])
client = socket.create_connection(server.getsockname())
client.send(b"hello")
client.recv(1)`),
			`Stuck .* python3 has no answer from 127\.0\.0\.1:\d+, sleep, silent for `,
		},
		"beside a server": {
			shell(`sh -c 'kill -STOP $$' & flock -o lock flock lock true; true`), `Stuck for \S+ s: a deadlock `,
		},
		"watcher":   {shell(`touch log; tail -f log`), `Waiting .* tail watches files for changes`},
		"suspended": {shell(`sleep 600 & kill -STOP $!; wait`), `Stuck .* is suspended by `},
		"busy":      {shell(`sleep 600 & yes >/dev/null`), `Busy yes is busy`},
		"sleep":     {shell(`sleep 600; true`), `Waiting for \S+ s sh waits for sleep sleep sleeps`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			expectChain(t, broodtest.Options{}, c.want, c.command...)
		})
	}
}

func TestAPlainUserWhoPollsIsToldOfALock(t *testing.T) {
	t.Parallel()
	testkit.NeedRoot(t)
	options := broodtest.Options{UID: testkit.PlainUser, Flags: []string{"--source", "procfs"}}
	expectChain(t, options, `a deadlock .* waits for a lock that flock holds`, "flock", "lock", "flock", "lock", "true")
}

func TestAJobThatMakesProgressIsNotStuck(t *testing.T) {
	for name, script := range map[string]string{
		"steps":   `i=0; while "$BROOD" mark "step $((i += 1))"; do sleep 0.1; done`,
		"retries": `until false; do sleep 0.1; done`,
		"a slow reader": suite.Python + ` -c '
import subprocess, threading, time
child = subprocess.Popen("yes", stdout=subprocess.PIPE)
def read():
    while child.stdout.read(8192): time.sleep(0.01)
threading.Thread(target=read).start()
child.wait()'`,
		"pipeline": `yes | cat >/dev/null`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := broodtest.Options{Flags: []string{"--timeout", "1500ms"}, Env: []string{"BROOD=" + testkit.Brood(t)}}
			result := broodtest.New(t, options, shell(script)...).Start().Wait()
			if got := top(t, result); got == "" || strings.Contains(result.Stderr, "Stuck") {
				t.Errorf("want what is running, and no hang:\n%s", result.Stderr)
			}
		})
	}
}

func TestAJobThatEndsHasNoChain(t *testing.T) {
	t.Parallel()
	result := broodtest.Run(t, broodtest.Options{Flags: []string{"--kill-leaks"}}, shell(`sleep 600 & true`)...)
	if len(result.Stuck) > 0 || strings.Contains(result.Stderr, "sleeps") {
		t.Errorf("%+v\n%s", result.Stuck, result.Stderr)
	}
}
