package action_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// hostedStep prepares a step as on GitHub's runners, where it runs as a user without privilege.
func hostedStep(t *testing.T, with inputs) *step {
	t.Helper()
	with["brood"] = testkit.Brood(t)
	s := newStep(t, testkit.PlainUser, with)
	testkit.AsUser(s.Cmd, testkit.PlainUser).SysProcAttr.Setsid = true // A runner has no terminal.
	return s
}

func TestOnlyTheCollectorIsPrivileged(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	testkit.AllowSudo(t, testkit.PlainUser, "NOPASSWD: ALL")
	s := hostedStep(t, inputs{
		"run":   "brood mark 'a test'\nid -u\nsleep 600 &",
		"flags": "--fail-on-leak --kill-leaks --grace 0",
	})
	s.finish(123)

	r := broodtest.ReadReport(t, s.output("json"))
	if r.Source != "bpf" || !r.Evidence.Complete || r.Totals.Processes != 4 || r.Totals.Leaked != 1 {
		t.Errorf("want complete evidence of bash, brood mark, id and a leaked sleep:\n%s", s.log())
	}
	if !strings.HasPrefix(s.log(), strconv.Itoa(testkit.PlainUser)+"\n") {
		t.Errorf("the command did not run as its user:\n%s", s.log())
	}
	if summary := s.summary(); !strings.Contains(summary, "a test") {
		t.Errorf("the summary does not name the test that leaked:\n%s", summary)
	}
	for _, name := range []string{"json", "html"} {
		info, err := os.Stat(s.output(name))
		must(t, err)
		if owner := info.Sys().(*syscall.Stat_t).Uid; owner != testkit.PlainUser {
			t.Errorf("the output %s belongs to user %d", name, owner)
		}
	}
}

func TestWithoutSudoTheNextSourceIsTaken(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	noSudo := testkit.UserTempDir(t, testkit.PlainUser)
	for _, name := range []string{"bash", "ln", "mkfifo", "cat"} {
		must(t, os.Symlink(testkit.NeedProgram(t, name), filepath.Join(noSudo, name)))
	}
	testkit.AllowSudo(t, testkit.PlainUser, "ALL")
	for cause, path := range map[string]string{"password": "/usr/bin:/bin", "not found": noSudo} {
		s := hostedStep(t, inputs{"run": "echo the command started; exit 3"})
		s.Env = append(s.Env, "PATH="+path)
		s.finish(3)
		log := s.log()
		starts := strings.Count(log, "the command started")
		if !strings.Contains(log, cause) || !strings.Contains(log, "::warning") || starts != 1 {
			t.Errorf("want %q, a warning, and the command once:\n%s", cause, log)
		}
		if source := broodtest.ReadReport(t, s.output("json")).Source; source != "procfs" {
			t.Errorf("the source is %s", source)
		}
	}
}

func TestARuleForTheCollectorAloneIsEnough(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	testkit.AllowSudo(t, testkit.PlainUser, "NOPASSWD: "+testkit.Brood(t)+" agent private *")
	s := hostedStep(t, inputs{"run": "true"})
	s.finish(0)
	if broodtest.ReadReport(t, s.output("json")).Source != "bpf" {
		t.Errorf("sudo was not used:\n%s", s.log())
	}
}

func TestThePrivateAgentAdoptsNoOtherUsersProcess(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	testkit.AllowSudo(t, testkit.PlainUser, "NOPASSWD: "+testkit.Brood(t)+" agent private *")
	// This process is root's, and above the client.
	watch := testkit.Command(t, testkit.Brood(t), "job", "watch", "--sudo", "--runner", strconv.Itoa(os.Getpid()),
		"--control", testkit.UserTempDir(t, testkit.PlainUser)+"/control")
	out, err := testkit.AsUser(watch, testkit.PlainUser).CombinedOutput()
	if err == nil || !strings.Contains(string(out), "not a running process of your user") {
		t.Errorf("want a refusal, not %v:\n%s", err, out)
	}
}
