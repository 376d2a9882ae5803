package action_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// workerFunctions begins the script of a copy of bash that stands in for GitHub's worker. That must start no program
// but the steps. $1 is the action's main script, and $2 its post step's.
const workerFunctions = `
node=$0 main=$1 post=$2
action() { "$node" "$main"; }
step() { echo "$1" >script-$((++steps)).sh; bash -e script-$steps.sh; }
post() {
	while IFS= read -r line; do export "STATE_$line"; done <"$GITHUB_STATE"
	env "INPUT_JOB-STATUS=$1" "$node" "$post"
}
`

// inWorker makes the step a whole job, which the script runs with the functions above.
func (s *step) inWorker(script string) *step {
	s.t.Helper()
	post := s.path("the action/" + readMetadata(s.t).Runs.Post)
	worker := broodtest.Copy(s.t, testkit.NeedProgram(s.t, "bash"), "Runner.Worker")
	s.Args = []string{worker, "-c", workerFunctions + script + "\nexit", s.Path, s.Args[1], post}
	s.Path = worker
	s.Env = append(s.Env, "PATH="+filepath.Dir(testkit.Brood(s.t))+":/usr/bin:/bin")
	return s
}

func (s *step) report() *report.Report { return broodtest.ReadReport(s.t, s.output("json")) }

func markNames(r *report.Report) (names []string) {
	for _, m := range r.Marks {
		names = append(names, m.Name)
	}
	return names
}

// leakySteps has a step that sets a mark, and one with a secret that leaves a process running.
const leakySteps = `action
	step 'mkdir out; brood mark --kind test "a test"; git --version; brood mark --end; true'
	step 'TOKEN=s3cret setsid -f perl -e "sleep 600" s3cret &>/dev/null; until pgrep -x perl; do :; done'
	post success`

func TestAWholeJobHasAMarkForEachStep(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	testkit.AllowSudo(t, testkit.PlainUser, "NOPASSWD: "+testkit.Brood(t)+" agent private *")
	m := newMachine(t)
	for source, env := range map[string][]string{
		"sudo": nil, "the host's agent": {"INPUT_SUDO=false", "BROOD_SOCKET=" + m.socket},
	} {
		with := inputs{"flags": "--fail-on-leak --kill-leaks --grace 0", "matrix": `{"os": "x", "shard": "1/2"}`}
		s := hostedStep(t, with).inWorker(leakySteps)
		s.Env = append(s.Env, env...)
		s.finish(123) // The worker and the post step have outlived --kill-leaks.
		s.wantOneReport("earlier text", "ended by brood")

		r := s.report()
		if want := []string{"Run git", "a test", "Run perl"}; !slices.Equal(markNames(r), want) {
			t.Fatalf("with %s the marks are %q, want %q", source, markNames(r), want)
		}
		if !r.Evidence.Complete || r.Totals.Leaked != 1 || r.Marks[2].Leaked != 1 || r.Marks[2].Kind != "step" {
			t.Errorf("with %s, want complete evidence of one leak in the last step:\n%s", source, s.log())
		}
		if r.Job.Name != "e2e (os=x)" || r.Job.Shard.String() != "1/2" || *r.Job.Status != 0 {
			t.Errorf("with %s the job is %+v", source, r.Job)
		}
		if strings.Contains(read(t, s.output("json")), "s3cret") || !strings.Contains(s.log(), "\n::error title=brood") {
			t.Errorf("with %s, want no secret in the report, and an annotation:\n%s", source, s.log())
		}
	}
}

func TestAWholeJobIsPolledWithoutPrivilege(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	testkit.AllowSudo(t, testkit.PlainUser, "ALL")
	s := hostedStep(t, inputs{"checkpoint": "20ms"}).inWorker(`action
		step 'until grep -qs "\"Run " "$RUNNER_TEMP"/brood.*/report.json; do sleep 0.02; done'
		post failure`)
	s.finish(0)
	s.wantOneReport("misses the marks of its tests")
	r := s.report()
	if !r.IsPolled() || len(r.Marks) != 1 || r.Totals.Leaked != 0 || *r.Job.Status != 1 {
		t.Errorf("want a failed job with one polled step and no leak, not %q:\n%s", markNames(r), s.log())
	}
	if log := s.log(); !strings.Contains(log, "::warning") || !strings.Contains(log, "polling /proc") {
		t.Errorf("want warnings of sudo and of polling:\n%s", log)
	}
}

func TestACancelledJobNamesItsStep(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	// The runner's TERM ends only the step's shell. A step with always() follows.
	s := rootStep(t, inputs{"flags": "--grace 0"}).inWorker(`action
		step 'mkfifo ready; perl -e "open F, q(>ready); sleep 600" 2>&- >&- & : <ready; kill $$'
		step 'git --version'
		post cancelled`)
	s.finish(0)
	s.wantOneReport("was cancelled", "the runner cancelled the job")
	stopped := s.report().Job.Stopped
	if stopped.Cause != report.StoppedByCancel || !slices.Equal(stopped.Marks, []string{"Run perl"}) {
		t.Errorf("the job was stopped as %+v", stopped)
	}
}

func TestASecondUseEndsTheTracking(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	s := rootStep(t, inputs{"max-memory": "1KiB"}).inWorker(`action
		step 'git --version'
		INPUT_TRACK=start action; echo "second start: $?"
		env INPUT_TRACK=stop INPUT_MAX-MEMORY= INPUT_JOB-STATUS=success "$node" "$main"; echo "stop: $?"
		step 'perl -e 1'
		post failure`)
	s.finish(0)
	s.wantOneReport("max-memory")
	if log := s.log(); !strings.Contains(log, "second start: 125") || !strings.Contains(log, "stop: 123") {
		t.Errorf("want the second start refused, and the gate to fail the stop:\n%s", log)
	}
	if names := markNames(s.report()); !slices.Equal(names, []string{"Run git", "Run node"}) {
		t.Errorf("the marks are %q", names)
	}
}

func TestAWholeJobIsSentToOpenTelemetry(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	var hasStep atomic.Bool
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.URL.Path == "/v1/traces" && bytes.Contains(body, []byte("Run git")) {
			hasStep.Store(true)
		}
	}))
	defer collector.Close()
	s := rootStep(t, inputs{"flags": "--otlp"}).inWorker("action; step 'git --version'; post success")
	s.Env = append(s.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL, "OTEL_EXPORTER_OTLP_COMPRESSION=none")
	s.finish(0)
	if !hasStep.Load() {
		t.Errorf("the collector has no span of the step:\n%s", s.log())
	}
}

func TestAKilledWatcherFailsOnlyAJobWithAGate(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	for flags, status := range map[string]int{"": 0, "--fail-on-leak": 125} {
		s := rootStep(t, inputs{"checkpoint": "20ms", "flags": flags}).inWorker(`action
			until [[ -e killed ]]; do step 'sleep 0.05'; done
			post success`)
		must(t, s.Start())
		testkit.Eventually(t, "a checkpoint with a step", func() bool {
			r, err := report.Load(readPairs(t, s.path("output"))["json"])
			return err == nil && len(r.Marks) > 0 && s.hasCheckpoint()
		})
		for _, p := range (&job{t: t, workspace: s.workspace}).processes() {
			if p.Name == "brood" {
				must(t, syscall.Kill(p.PID, syscall.SIGKILL))
			}
		}
		must(t, os.WriteFile(filepath.Join(s.workspace, "killed"), nil, 0o644))
		s.finish(status)
		s.wantOneReport("had not ended")
	}
}

func TestAWholeJobIsRefusedAtOnceIfItCannotWork(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	for want, s := range map[string]*step{
		"unknown flag: --no-such-flag": rootStep(t, inputs{"flags": "--no-such-flag"}).inWorker("action"),
		"--timeout works only":         rootStep(t, inputs{"flags": "--timeout 1m"}).inWorker("action"),
		"in a container job":           rootStep(t, nil).inWorker(`unshare --pid --fork --mount-proc "$node" "$main"`),
	} {
		s.finish(125)
		if log := s.log(); !strings.Contains(log, want) || !strings.Contains(log, "::error") {
			t.Errorf("want an error with %q:\n%s", want, log)
		}
	}
}

func TestTheCollectorAdoptsNothingButAnAncestor(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	testkit.AllowSudo(t, testkit.PlainUser, "NOPASSWD: "+testkit.Brood(t)+" agent private *")
	s := hostedStep(t, inputs{}).inWorker(`mkfifo ready; perl -e 'open F, q(>ready); sleep 600' &>/dev/null & : <ready
		brood job watch --sudo --runner $! --control control; echo "status $?"; kill $!`)
	s.finish(0)
	if log := s.log(); !strings.Contains(log, "only the runner above") || !strings.Contains(log, "status 125") {
		t.Errorf("want a refusal:\n%s", log)
	}
}

func TestASignalCancelsAWatchedJob(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	s := rootStep(t, nil).inWorker(`brood job watch --runner $$ --control control --grace 0 --json job.json &
		until [ -S control ]; do sleep 0.02; done
		kill $!; wait $!; brood report job.json`)
	s.finish(0)
	if !strings.Contains(s.log(), "was cancelled") {
		t.Errorf("want the report of a cancelled job:\n%s", s.log())
	}
}
