package docs_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/testkit"
)

// A machine is the sandbox in which code blocks run. Its PATH has only brood, a few real
// programs and stand-ins, so a program that is new to the docs is not found.
type machine struct {
	bin    string // the only directory on PATH
	report []byte // a real report, which scripts find as main.json, branch.json, and in main/ and branch/
}

// socket is the agent's default, which the pages name. The test mounts its own /run for it.
const socket = "/run/brood/brood.sock"

var realPrograms = []string{"sh", "bash", "mkdir"}

// newMachine must be called inside InPIDNamespace, since it changes mounts.
func newMachine(t *testing.T) *machine {
	t.Helper()
	m := &machine{bin: testkit.TempDir(t)}
	link := func(name, target string) { must(t, os.Symlink(target, filepath.Join(m.bin, name))) }
	standIn := glob(t, "test/docs/testdata/stand-in")[0]
	link("brood", testkit.Brood(t))
	link("real-curl", testkit.NeedProgram(t, "curl"))
	for _, name := range realPrograms {
		link(name, testkit.NeedProgram(t, name))
	}
	for _, name := range []string{"npm", "npx", "sudo", "curl"} {
		link(name, standIn)
	}
	for name := range notRun {
		link(name, standIn)
	}

	mountEmptyRun(t)
	readOnly := &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}
	for _, dir := range []string{"/etc", "/usr"} {
		must(t, unix.Mount(dir, dir, "", unix.MS_BIND|unix.MS_REC, ""))
		must(t, unix.MountSetattr(unix.AT_FDCWD, dir, unix.AT_RECURSIVE, readOnly))
	}
	startAgent(t)
	m.report = []byte(m.run(t, "brood run --quiet --json - -- npm test"))
	return m
}

// mountEmptyRun hides the host's /run. A checkout below it, as on a removable disk, stays visible.
func mountEmptyRun(t *testing.T) {
	t.Helper()
	repo := testkit.RepoRoot(t)
	tree, err := unix.OpenTree(unix.AT_FDCWD, repo, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	must(t, err)
	defer unix.Close(tree)
	must(t, unix.Mount("tmpfs", "/run", "tmpfs", 0, "mode=755"))
	must(t, os.MkdirAll(repo, 0o755))
	must(t, unix.MoveMount(tree, "", unix.AT_FDCWD, repo, unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_SYMLINKS))
}

func startAgent(t *testing.T) {
	t.Helper()
	agent := exec.CommandContext(t.Context(), testkit.Brood(t), "agent", "--socket", socket, "--state-dir", "/run/state")
	agent.Stderr = os.Stderr
	must(t, agent.Start())
	t.Cleanup(func() { _ = agent.Wait() })
	testkit.Eventually(t, "the agent", func() bool {
		_, err := agentapi.Dial(t.Context(), socket)
		return err == nil
	})
}

// run runs a script in a fresh directory, and returns its stdout. The test fails if any command does.
func (m *machine) run(t *testing.T, script string) string {
	t.Helper()
	dir := testkit.TempDir(t)
	repo := testkit.RepoRoot(t)
	for _, name := range []string{"main.json", "branch.json"} {
		must(t, os.WriteFile(filepath.Join(dir, name), m.report, 0o644))
	}
	for _, name := range []string{"main", "branch"} {
		must(t, os.Mkdir(filepath.Join(dir, name), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name, "job.json"), m.report, 0o644))
	}
	must(t, os.CopyFS(filepath.Join(dir, "procfs/testdata"), os.DirFS(filepath.Join(repo, "procfs/testdata"))))
	calls := filepath.Join(dir, "calls")
	must(t, os.WriteFile(calls, nil, 0o644))

	ctx, cancel := context.WithTimeout(t.Context(), testkit.Timeout)
	defer cancel()
	// In a list such as "a && b", bash -e would ignore a failure of a.
	const prelude = `brood() { command brood "$@" || exit; }
command_not_found_handle() { echo "$1" >>"$CALLS"; return 127; }
`
	cmd := exec.CommandContext(ctx, "bash", "--norc", "-euo", "pipefail", "-c", prelude+script+"\nexit")
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + m.bin, "HOME=" + dir, "CALLS=" + calls, "GITHUB_STEP_SUMMARY=" + dir + "/summary"}
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.WaitDelay = testkit.Timeout
	if err := cmd.Run(); err != nil {
		t.Errorf("%v from:\n%s\n%s%s", err, script, &stdout, &stderr)
	}

	recorded, err := os.ReadFile(calls)
	must(t, err)
	for call := range strings.Lines(string(recorded)) {
		argv := strings.Split(strings.TrimSuffix(call, "\n"), "\t")
		if check := notRun[argv[0]]; check != nil {
			check(t, argv[1:])
		} else {
			t.Errorf("%s is new to the docs: add it to realPrograms, to notRun, or to the stand-ins", argv[0])
		}
	}
	return stdout.String()
}
