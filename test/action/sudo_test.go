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

// nobody is a plain user with an account, which sudo insists on.
const nobody = 65534

// The mounts end with the namespace, so the machine's own sudo is untouched.
const enterAsNobody = `mount --bind "$1" /etc/sudoers
mount -t tmpfs -o mode=755 none /run
shift
exec setpriv --reuid 65534 --regid 65534 --clear-groups "$@"`

// hostedStep is a step as on GitHub's runners: a plain user's, with a rule for sudo.
func hostedStep(t *testing.T, rule string, with inputs) *step {
	t.Helper()
	testkit.NeedProgram(t, "sudo")
	with["brood"] = testkit.Brood(t)
	s := newStep(t, nobody, with)
	sudoers := testkit.TempDir(t) + "/sudoers"
	must(t, os.WriteFile(sudoers, []byte("Defaults !fqdn, !syslog, !mail_no_user\n"+rule+"\n"), 0o440))
	s.Path = testkit.NeedProgram(t, "unshare")
	s.Args = append([]string{"unshare", "--mount", "setsid", "-w", "sh", "-ec", enterAsNobody, "sh", sudoers}, s.Args...)
	return s
}

func TestOnlyTheCollectorIsPrivileged(t *testing.T) {
	t.Parallel()
	s := hostedStep(t, "nobody ALL=(ALL) NOPASSWD: ALL", inputs{
		"run":   "brood mark 'a test'\nid -u\nsleep 600 &",
		"flags": "--fail-on-leak --kill-leaks --grace 0",
	})
	s.finish(123)

	r := broodtest.ReadReport(t, s.output("json"))
	if r.Source != "bpf" || !r.Evidence.Complete || r.Totals.Processes != 4 || r.Totals.Leaked != 1 {
		t.Errorf("want complete evidence of bash, brood mark, id and a leaked sleep:\n%s", s.log())
	}
	if !strings.HasPrefix(s.log(), strconv.Itoa(nobody)+"\n") {
		t.Errorf("the command did not run as its user:\n%s", s.log())
	}
	if summary := read(t, s.path("summary")); !strings.Contains(summary, "a test") {
		t.Errorf("the summary does not name the test that leaked:\n%s", summary)
	}
	for _, name := range []string{"json", "html"} {
		info, err := os.Stat(s.output(name))
		must(t, err)
		if owner := info.Sys().(*syscall.Stat_t).Uid; owner != nobody {
			t.Errorf("the output %s belongs to user %d", name, owner)
		}
	}
}

func TestSudoThatWantsAPasswordFailsFirst(t *testing.T) {
	t.Parallel()
	s := hostedStep(t, "nobody ALL=(ALL) ALL", inputs{"run": "echo the command started"})
	s.finish(125)
	if log := s.log(); !strings.Contains(log, "password") || strings.Contains(log, "the command started") {
		t.Errorf("want the cause, and no command:\n%s", log)
	}
}
