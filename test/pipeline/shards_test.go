package pipeline

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func TestMain(m *testing.M) {
	broodtest.Main(m, map[string]func([]string) error{"hold": hold})
}

// hold takes so many MiB.
func hold(args []string) error {
	mib, err := strconv.Atoi(args[0])
	if err != nil {
		return err
	}
	_, err = unix.Mmap(-1, 0, mib<<20, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_POPULATE)
	return err
}

// record runs a job as GitLab's `parallel` would, and saves its reports in a folder. A shard is "TEST:MIB...".
func record(t *testing.T, folder string, shards ...string) {
	t.Helper()
	const suite = `brood=$1 tests=$2; shift 2
for test in $tests; do "$brood" mark --kind test "${test%:*}"; "$@" "${test#*:}"; done`
	for i, tests := range shards {
		env := []string{
			"GITHUB_RUN_ID=", "GITLAB_CI=true", "CI_COMMIT_BRANCH=main", fmt.Sprintf("CI_JOB_NAME=e2e %d/%d", i+1, len(shards)),
			fmt.Sprint("CI_NODE_INDEX=", i+1), fmt.Sprint("CI_NODE_TOTAL=", len(shards)),
		}
		command := append([]string{"sh", "-c", suite, "sh", testkit.Brood(t), tests}, broodtest.Helper(t, "hold")...)
		r := broodtest.Run(t, broodtest.Options{Env: env}, command...)
		if job := r.Job; job.Name != "e2e: sh" || job.Shard == nil || job.Shard.Index != i+1 || job.CI.Branch != "main" {
			t.Fatalf("the job is %+v", job)
		}
		dir := filepath.Join(folder, fmt.Sprint("shard-", i+1))
		if err := os.MkdirAll(dir, 0o755); err != nil {
			t.Fatal(err)
		}
		broodtest.WriteReport(t, r.Report, filepath.Join(dir, "report.json"))
	}
}

func TestATestIsFollowedFromShardToShard(t *testing.T) {
	testkit.NeedRoot(t)
	dir := testkit.TempDir(t)
	record(t, dir+"/main", "cart:40 mail:20", "export:100")
	record(t, dir+"/moved", "export:100 mail:20", "cart:40")
	record(t, dir+"/worse", "mail:20", "export:100 cart:90")
	for _, c := range []struct {
		args   string
		status int
		says   string
	}{
		{"main moved --max-mark-growth 30% --max-memory-growth 30%", 0, "passed  --max-memory-growth, --max-mark-growth"},
		{"main worse --max-mark-growth 30% -q", 123, `1 test grows more than before, over the limit of 30%: "cart"`},
		{"main moved/shard-1 -q", 123, `no report of shard 2/2 of "e2e: sh"`},
		{"main/*/*.json worse/*/*.json --max-mark-growth 30%", 2, "name two folders"},
		{"main .", 2, "are both of"},
	} {
		cmd := testkit.Command(t, "sh", "-c", `exec "$0" diff `+c.args, testkit.Brood(t))
		cmd.Dir = dir
		out, _ := cmd.CombinedOutput()
		if status := cmd.ProcessState.ExitCode(); status != c.status || !strings.Contains(string(out), c.says) {
			t.Errorf("brood diff %s: status %d, want %d and %q in:\n%s", c.args, status, c.status, c.says, out)
		}
	}
}

func TestTheFlagsNameTheJob(t *testing.T) {
	github := []string{"GITHUB_RUN_ID=7", "GITHUB_JOB=e2e", "GITHUB_RUN_ATTEMPT=2"}
	for flags, want := range map[string]string{
		"":                         "e2e: true 1/3 2",
		"--matrix firefox":         "e2e (firefox): true 1/3 2",
		"--name login --shard 2/4": "login 2/4 2",
	} {
		job := broodtest.Run(t, broodtest.Options{Flags: strings.Fields(flags), Env: github}, "true", "--shard=1/3").Job
		if got := fmt.Sprint(job.Name, " ", job.Shard, " ", job.CI.Attempt); got != want {
			t.Errorf("%q: got %q, want %q", flags, got, want)
		}
	}
	bad := [][]string{{"--shard", "0/4"}, {"--shard", "5/4"}, {"--shard", "2"}, {"--name", ""}, {"--name"}}
	for _, flags := range bad {
		cmd := testkit.Command(t, testkit.Brood(t), append(append([]string{"run"}, flags...), "--", "true")...)
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 125 || !strings.Contains(string(out), flags[0]) {
			t.Errorf("%q: %v, %s", flags, cmd.ProcessState, out)
		}
	}
}
