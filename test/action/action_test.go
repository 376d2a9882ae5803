package action_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// rootStep prepares a step as in a container: it runs as root, and brood is installed.
func rootStep(t *testing.T, with inputs) *step {
	t.Helper()
	all := inputs{"brood": testkit.Brood(t), "sudo": "false"}
	maps.Copy(all, with)
	return newStep(t, 0, all)
}

func TestInputsAreNeverEvaluatedByTheShell(t *testing.T) {
	t.Parallel()
	const odd = `$(touch${IFS}evaluated);*"'`
	s := rootStep(t, inputs{
		"run":               "pwd; env | grep -c -e ^INPUT_ -e ^ACTIONS_RUNTIME || true",
		"flags":             "--quiet\n\t--json " + odd + "\n",
		"working-directory": "-a " + odd,
		"brood":             broodtest.Copy(t, testkit.Brood(t), "a "+odd),
	})
	s.Env = append(s.Env, "ACTIONS_RUNTIME_TOKEN=only for actions")
	dir := filepath.Join(s.workspace, "-a "+odd)
	must(t, os.Mkdir(dir, 0o755))
	s.finish(0)
	broodtest.ReadReport(t, filepath.Join(dir, odd))
	if got := s.log(); got != dir+"\n0\n" {
		t.Errorf("the command printed %q", got)
	}
}

func TestStatusAndSummary(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		with    inputs
		status  int
		summary string
	}{
		{inputs{"run": "true\ntrue\n"}, 0, "exited 0"},
		{inputs{"run": "sh -c 'exit 3' | cat\ntrue"}, 3, "exited 3"},
		{inputs{"run": "sleep 600 &", "flags": "--fail-on-leak --kill-leaks --grace 0"}, 123, "fail-on-leak"},
		// Even a brood that polls has measured the job by the time that a mark returns.
		{inputs{"run": "brood mark measured; true", "max-memory": "1 KiB"}, 123, "max-memory"},
	} {
		s := rootStep(t, c.with)
		s.finish(c.status)
		summary := s.summary()
		if !strings.HasPrefix(summary, "earlier text\n") || !strings.Contains(summary, c.summary) || s.reports() != 1 {
			t.Errorf("%v: want the earlier text, and %q, in:\n%s", c.with, c.summary, summary)
		}
		if ci := broodtest.ReadReport(t, s.output("json")).Job.CI; ci == nil || ci.Project != "example/shop" {
			t.Errorf("the report names the CI job as %+v", ci)
		}
		if !strings.Contains(read(t, s.output("html")), "<html") {
			t.Error("the output html is no page")
		}
	}
}

func TestFailedGatesAndDeathsAreAnnotated(t *testing.T) {
	t.Parallel()
	s := rootStep(t, inputs{
		"run":   `ulimit -c 0; brood mark $'50%0A\n::error::forged'; sh -c 'kill -SEGV $$' || printf 'no newline'`,
		"flags": "--quiet --fail-on-crash",
	})
	s.finish(123)
	var commands []string
	for line := range strings.Lines(s.log()) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			commands = append(commands, line)
		}
	}
	if len(commands) != 2 || !strings.HasPrefix(commands[0], "::error title=brood%3A a gate failed::--fail-on-crash") ||
		!strings.Contains(commands[1], "died of SIGSEGV") || !strings.Contains(commands[1], `"50%250A\n::error::forged"`) {
		t.Errorf("want an error for the gate and a warning for the death:\n%s", s.log())
	}
}

func TestCancelledStepHasASummary(t *testing.T) {
	t.Parallel()
	s := rootStep(t, inputs{"run": "echo ready; exec sleep 600"})
	must(t, s.Start())
	testkit.Eventually(t, "the command", func() bool { return strings.Contains(s.log(), "ready") })
	must(t, s.Process.Signal(syscall.SIGINT))
	s.finish(128 + int(syscall.SIGINT))
	if summary := s.summary(); !strings.Contains(summary, "SIGINT") {
		t.Errorf("the summary does not name the signal:\n%s", summary)
	}
}

func TestTheCommandHasTheStepsStdinVariablesAndSignals(t *testing.T) {
	t.Parallel()
	s := rootStep(t, inputs{"run": "cat; echo $dir $level $flags; trap -p", "flags": "--quiet"})
	s.Env = append(s.Env, "dir=a", "level=b", "flags=c")
	s.Stdin = strings.NewReader("typed\n")
	s.finish(0)
	if got := s.log(); got != "typed\na b c\n" {
		t.Errorf("want the input, the variables, and no ignored signal: %q", got)
	}
}

func TestBadInputIsNamed(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]string{
		{"run", " \n"}, {"sudo", "yes\n::warning::forged"}, {"working-directory", "missing"},
		{"brood", "no-such-brood"}, {"brood", "/etc/passwd"}, {"brood", "/bin/false"},
		{"max-memory", "2048"}, {"max-memory", "2G\n::warning::forged"},
		{"warn-at", "80"}, {"stop-at", "95%\n::warning::forged"}, {"timeout", "20"}, {"checkpoint", "true"},
		{"warn-stall", "5"}, {"track", "start"}, {"shard", "0/4"}, {"shard", "2"}, {"matrix", "{\n::warning::forged"},
		{"flags", "--quiet --name=e2e"},
	} {
		with := inputs{"run": "echo started"}
		with[c[0]] = c[1]
		rootStep(t, with).wantRefusal(c[0])
	}
}

func TestInputsThatWouldHaveNoEffectAreRefused(t *testing.T) {
	t.Parallel()
	for name, with := range map[string]inputs{
		"timeout": {"timeout": "20m"}, "stop-at": {"stop-at": "95%"}, "warn-at": {"warn-at": "80%"},
		"warn-stall": {"warn-stall": "1m"}, "working-directory": {"working-directory": "/"},
		"max-memory": {"track": "off", "max-memory": "2G"}, "track": {"track": "stop"},
	} {
		rootStep(t, with).wantRefusal(name)
	}
}

func (s *step) wantRefusal(input string) {
	s.t.Helper()
	s.finish(125)
	log := s.log()
	if !strings.HasPrefix(log, "::error") || !strings.Contains(log, "'"+input+"'") || strings.Count(log, "\n") != 1 {
		s.t.Errorf("want one error that names the input %s, not:\n%s", input, log)
	}
}
