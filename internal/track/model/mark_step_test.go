package model

import (
	"testing"

	"github.com/brood/brood/internal/track/event"
)

// newRunnerJob returns the job of a runner's steps, and the runner.
func newRunnerJob() (*fakeKernel, *Job, event.ID) {
	k := newFakeKernel()
	outer, runner := k.newJob("/bin/Runner.Worker")
	k.spawn(runner, "/bin/earlier")
	k.close(outer)
	return k, k.Adopt(Spec{Steps: true}, runner, k.clock), runner
}

func markNamesOf(s Snapshot) (names []string) {
	for _, m := range s.Marks {
		names = append(names, m.Name)
	}
	return names
}

const stepShell = "/bin/bash -e /work/_temp/3f2a.sh"

func TestStepsAreNamedByWhatTheyRun(t *testing.T) {
	k, job, runner := newRunnerJob()
	k.exit(k.spawn(runner, "/bin/node /work/_actions/actions/checkout/v4/dist/index.js"))
	for _, commands := range [][]string{
		{"/bin/mkdir out", "/bin/npm run build", "/bin/make"},
		{"/bin/sudo npm", "/bin/npm run build"},
		{"/bin/npm run deps SECRET"},
		{"/bin/deploy SECRET test"},
		{"/bin/bash scripts/e2e.sh test SECRET"},
		{"/bin/cp a b", "/bin/rm a"},
		{},
	} {
		shell := k.spawn(runner, stepShell)
		for _, command := range commands {
			k.exit(k.spawn(shell, command))
		}
		k.exit(shell)
	}
	expect(t, "the marks", markNamesOf(k.close(job)), []string{
		"Run actions/checkout", "Run npm run build", "Run npm run build (2)", "Run npm run deps", "Run deploy",
		"Run bash e2e.sh test", "Run cp", "Run bash",
	})
}

func TestAPipelineNamesItsStepWhicheverPartExecsFirst(t *testing.T) {
	k, job, runner := newRunnerJob()
	shell := k.spawn(runner, stepShell)
	first := k.fork(shell)
	k.spawn(shell, "/bin/jq")
	k.exec(first, "/bin/go test")
	k.exit(shell)
	expect(t, "the marks", markNamesOf(k.close(job)), []string{"Run go test"})
}

func TestOnlyWhatAFinishedStepHasLeftIsALeak(t *testing.T) {
	k, job, runner := newRunnerJob()
	shell := k.spawn(runner, stepShell)
	server := k.spawn(shell, "/bin/server")
	k.resize(server, 100*mib)
	k.mark(shell, "inner")
	k.exit(shell)
	ended := k.clock
	post := k.spawn(runner, "/bin/node /work/_actions/owner/brood/v1/post.js")
	k.spawn(post, "/bin/helper")

	s := k.close(job)
	expect(t, "the marks", markNamesOf(s), []string{"Run server", "inner"})
	step := s.Marks[0]
	expect(t, "the step's end", step.Ended, ended)
	expect(t, "its leaks", step.Leaked, 1)
	expect(t, "its growth", step.Grew, 100*mib)
	k.spawn(post, "/bin/later")
	k.spawn(runner, "/bin/docker")
	survivors := job.Survivors(nil)
	if len(s.Survivors) != 1 || len(survivors) != 1 || survivors[0].ID != server {
		t.Errorf("want only the server at the close and after it, not %v and %v", s.Survivors, survivors)
	}
}
