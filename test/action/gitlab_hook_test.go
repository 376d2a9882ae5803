package action_test

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/brood/brood/internal/testkit"
)

// hookSetting returns what a pattern's group matches in the installation that a hook's header shows.
func hookSetting(t *testing.T, hook, pattern string) string {
	t.Helper()
	match := regexp.MustCompile(`(?m)^#   +` + pattern + `$`).FindStringSubmatch(
		read(t, filepath.Join(testkit.RepoRoot(t), "deploy/hooks", hook)))
	if match == nil {
		t.Fatalf("the header of %s has no line like %s", hook, pattern)
	}
	return match[1]
}

// fakeBrood records its calls, and exits with $START or $STOP.
const fakeBrood = `#!/bin/sh
echo "$2" >>"$CALLS"
[ "$2" = start ] && exit "${START:-0}"
exit "${STOP:-0}"
`

// A scriptRun is what can be seen of a job's script from outside.
type scriptRun struct {
	status       int
	output, file string
}

// runScript runs the commands that a function returns, with a fake brood. It also returns that brood's calls.
func runScript(t *testing.T, shell, eval, env string, commands func(*job) []string) (run scriptRun, calls string) {
	t.Helper()
	j := machine{path: "/usr/bin:/bin", hooks: filepath.Join(testkit.RepoRoot(t), "deploy/hooks")}.newJob(t, "")
	must(t, os.Chmod(j.write("brood", fakeBrood), 0o755))
	j.env = append(j.env, "PATH="+j.workspace+":"+j.path, "CALLS="+j.write("calls", ""), "CI_JOB_ID=1", env)
	j.write("file", "")
	runGitLabShell(j, gitlabScript(eval, commands(j)), nil, shell)
	if j.heldOpen {
		t.Errorf("the job's output stayed open:\n%s", j.log())
	}
	withoutTitles := regexp.MustCompile(`(?m)^\$ .*\n`)
	return scriptRun{
		j.status, withoutTitles.ReplaceAllString(j.log(), ""), withoutTitles.ReplaceAllString(read(t, j.file("file")), ""),
	}, strings.Join(strings.Fields(read(t, j.file("calls"))), " ")
}

func TestTheGitLabHookKeepsItsGatesAndChangesNoScript(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	const onlyBash = "command -v shopt >/dev/null || exit 0"
	scripts := [][]string{
		{"echo one", "exit 3"},
		{"exec echo last", "echo unreachable"},
		{"exec sh -c 'exit 4'"},
		{`trap 'echo "trap $?"' EXIT`, "echo body"},
		{`trap 'echo "trap $?"; exit 0' EXIT`, "exit 5"},
		{"trap 'exit 6' EXIT"},
		{"trap - EXIT", "exec >file 2>&1", "echo redirected"},
		{"exec 3>file", "trap 'echo late >&3' EXIT"},
		{"A=1 B=2 exec printenv B"},
		{"A=1 exec >file", "PATH=/usr/bin:/bin", "echo redirected"},
		{"exec 2>&1", "exec >>file echo last"},
		{"trap 'echo trap' EXIT", "true && exec echo last"},
		{"exec echo piped | cat", "exec true &", "wait", "exec >file", "echo redirected"},
		{"(trap 'echo inner' EXIT; exec echo child)", "echo $(trap 'echo inner' EXIT)"},
		{`cleanup() { echo "cleanup $?"; exit 0; }`, "trap cleanup INT 0", "false"},
		{"cleanup() { false; echo unreachable; }", "trap cleanup EXIT"},
		{"trap 'set +e; false; echo goes on' EXIT"},
		{"(exit 7) &", `trap 'wait $! || echo "waited $?"' EXIT`},
		{"trap 'echo first' EXIT", "trap '' EXIT", "trap 'echo signal' INT"},
		{onlyBash, "trap 'echo error' ERR", "trap - ERR", "false"},
		{onlyBash, "f() { trap 'echo returned' RETURN; echo body; trap - RETURN; }", "f", "true last; echo $_"},
		{"true &", "wait", "cat <<'END'\n$HOME \\ '\nEND", "cat"},
		{`echo "$# $0"`, "ls /proc/self/fd", "grep SigIgn /proc/self/status", "test -p /dev/stdin || echo no pipe"},
		// Each command is read only when those before it have run.
		{onlyBash, "shopt -s extglob", "echo @(file)"},
		{"false", "echo unreachable"},
		// In a function, declare would make a local variable.
		{onlyBash, "declare x=kept", `trap 'echo "x $x"' EXIT`, "false"},
		{onlyBash, "declare x=1", "f() { declare -g x=2; }", "f", "echo $x"},
		{onlyBash, "trap 'echo error' ERR", "false"},
	}
	for _, c := range []struct {
		shell string
		hook  func(*job, ...string) []string
		evals []string
	}{
		{"bash", gitlabHooked, []string{evalInPipeline, evalInSubshell, evalWithTrap}},
		{"bash", gitlabEnclosed, []string{evalInPipeline}},
		{"sh", gitlabEnclosed, []string{evalInPipeline, evalWithTrap}},
	} {
		for _, eval := range c.evals {
			for _, script := range scripts {
				want, _ := runScript(t, c.shell, eval, "STOP=0", func(*job) []string { return script })
				want.status = cmp.Or(want.status, 123)
				got, calls := runScript(t, c.shell, eval, "STOP=123", func(j *job) []string { return c.hook(j, script...) })
				if got != want || calls != "start stop" {
					t.Errorf("%s, %s, %q:\n got %+v after the calls %q\nwant %+v", c.shell, eval, script, got, calls, want)
				}
			}
		}
	}
}

func TestOnlyAFailedGateFailsAGitLabJob(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	hooked := func(script string) func(*job) []string {
		return func(j *job) []string { return gitlabHooked(j, script) }
	}
	const ownTrap = `trap 'status=$?; false || true; brood_stop $status' EXIT; echo ran`
	for name, c := range map[string]struct {
		env      string
		commands func(*job) []string
		status   int
		calls    string
	}{
		"passed gates":          {"STOP=0", hooked("echo ran"), 0, "start stop"},
		"a failed start":        {"START=1", hooked("echo ran"), 0, "start"},
		"a failed stop":         {"STOP=1", hooked("echo ran"), 0, "start stop"},
		"brood_stop":            {"STOP=123", hooked(ownTrap), 123, "start stop"},
		"an exec in a function": {"STOP=0", hooked("f() { exec echo ran; }; f"), 0, "start stop"},
	} {
		for _, shell := range []string{"bash", "sh"} {
			got, calls := runScript(t, shell, evalInPipeline, c.env, c.commands)
			if got.status != c.status || calls != c.calls || !strings.Contains(got.output, "ran\n") {
				t.Errorf("%s under %s: %+v after the calls %q", name, shell, got, calls)
			}
		}
	}
}

// The job's script is in a here-document, which a shell would otherwise skip without a word.
func TestAGitLabJobFailsIfTheHookIsNotThere(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	got, _ := runScript(t, "bash", evalWithTrap, "STOP=0", func(j *job) []string {
		j.hooks = filepath.Dir(j.write("gitlab.sh", "true\n"))
		return gitlabEnclosed(j, "echo ran")
	})
	if got.status == 0 || !strings.Contains(got.output, "brood_run") {
		t.Errorf("want a failure that names its cause: %+v", got)
	}
}
