package run_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// probe writes down all that a command inherits, to the file $1.
const probe = `exec >"$1"
id; pwd -P; umask; tty; nice; env | sort
cat /proc/$$/limits /proc/$$/cgroup /proc/$$/oom_score_adj
grep -E '^(Sig(Blk|Ign)|Cap|NoNewPrivs|Seccomp|THP_enabled|Cpus_allowed)' /proc/self/status
echo 'group, session, terminal and its foreground:'; cut -d ' ' -f 5-8 /proc/$$/stat
ls /proc/self/fd; readlink /proc/self/fd/0 /proc/self/fd/2 /proc/self/fd/3 /proc/self/fd/9`

// surround sets all that to something unusual. It runs the probe itself, and
// then its arguments. Go raises its own soft limit on descriptors.
const surround = `umask 027; ulimit -Sn 300; ulimit -Sc 7; trap '' HUP INT
exec 3</dev/null 9>inherited
sh -c "$PROBE" probe direct && "$@"`

func TestCommandInheritsWhatItWouldWithoutBrood(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		for name, attach := range inputs {
			t.Run(name, func(t *testing.T) {
				options := from(source)
				options.UID, options.Dir = testkit.PlainUser, testkit.UserTempDir(t, testkit.PlainUser)
				options.Wrapper = []string{"nice", "sh", "-c", surround, "sh"}
				job := broodtest.New(t, options, "sh", "-c", probe, "probe", "wrapped")
				attach(t, job)
				var capabilities []uintptr
				if source == "bpf" {
					capabilities = []uintptr{unix.CAP_BPF, unix.CAP_PERFMON}
				}
				testkit.AsUser(job.Cmd, testkit.PlainUser, capabilities...)
				job.Cmd.Env = slices.Concat(
					slices.DeleteFunc(job.Cmd.Env, func(entry string) bool { return !isBroodSetting(entry) }),
					[]string{"PATH=/usr/bin:/bin", "PROBE=" + probe, "EMPTY=", "ODD=two\nlines \xff="})
				if result := job.Start().Wait(); result.Status != 0 {
					t.Fatalf("status %d\n%s", result.Status, result.Stderr)
				}

				direct, wrapped := read(t, options.Dir, "direct"), read(t, options.Dir, "wrapped")
				wantText(t, direct, "uid=60901", "0027", "ODD=two", " 300 ", "/inherited")
				if diff := cmp.Diff(direct, wrapped); diff != "" {
					t.Errorf("the command can tell (-without brood +with):\n%s", diff)
				}
			})
		}
	})
}

func isBroodSetting(entry string) bool { return strings.HasPrefix(entry, "BROOD_SOCKET=") }

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(data)
}
