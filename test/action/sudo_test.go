package action_test

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// hostedStep is a step as on GitHub's runners: a plain user's, with a rule for sudo.
func hostedStep(t *testing.T, rule string, with inputs) *step {
	t.Helper()
	testkit.AllowSudo(t, testkit.PlainUser, rule)
	with["brood"] = testkit.Brood(t)
	s := newStep(t, testkit.PlainUser, with)
	testkit.AsUser(s.Cmd, testkit.PlainUser).SysProcAttr.Setsid = true // a runner has no terminal
	return s
}

func TestOnlyTheCollectorIsPrivileged(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	s := hostedStep(t, "NOPASSWD: ALL", inputs{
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
	if summary := read(t, s.path("summary")); !strings.Contains(summary, "a test") {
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

func TestSudoThatWantsAPasswordFailsFirst(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	s := hostedStep(t, "ALL", inputs{"run": "echo the command started"})
	s.finish(125)
	if log := s.log(); !strings.Contains(log, "password") || strings.Contains(log, "the command started") {
		t.Errorf("want the cause, and no command:\n%s", log)
	}
}
