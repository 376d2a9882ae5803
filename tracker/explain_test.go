package tracker_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/tracker"
)

func explain(t *testing.T, tr *tracker.Tracker) *tracker.Explanation {
	t.Helper()
	e, err := tr.Explain(t.Context())
	must(t, err)
	return e
}

func TestExplainLeadsToTheProcessThatWaitsForInput(t *testing.T) {
	eachSource(t, func(t *testing.T, opts tracker.Options) {
		sh := newShell(t, "cat; true")
		tr, err := tracker.Start(sh.Cmd, opts)
		must(t, err)
		defer tr.Close()
		var e *tracker.Explanation
		testkit.Eventually(t, "the shell to be stuck on cat", func() bool {
			e = explain(t, tr)
			return len(e.Chains) == 1 && e.Chains[0].Verdict == "stuck"
		})
		cat := snapshot(t, tr).Processes[1].ID
		links := e.Chains[0].Links
		if last := links[len(links)-1]; last.Process != cat || last.Wait == nil || last.Wait.On != "input" {
			t.Errorf("the chain is %+v", links)
		}
		root := e.Activities[snapshot(t, tr).Processes[0].ID]
		if root.State != "waiting" || len(root.WaitsFor) != 1 || !slices.Equal(root.WaitsFor[0].PIDs, []int{cat.PID()}) {
			t.Errorf("the shell does %+v", root)
		}
		if want := fmt.Sprintf("cat (pid %d) waits for input", cat.PID()); !strings.Contains(e.String(), want) {
			t.Errorf("%q lacks %q", e, want)
		}
		if e.Failure != nil || (e.Refusals == nil) != opts.Poll {
			t.Errorf("the failure is %+v, and the refusals are %#v", e.Failure, e.Refusals)
		}
	})
}

// finished tracks a script to its end.
func finished(t *testing.T, script string) *tracker.Tracker {
	testkit.NeedRoot(t)
	sh := newShell(t, script)
	tr, err := tracker.Start(sh.Cmd, tracker.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, tr.Close()) })
	sh.end()
	return tr
}

func TestExplainNamesTheLimitAtWhichTheRootFailed(t *testing.T) {
	e := explain(t, finished(t, "ulimit -n 3; exec 3</dev/null"))
	if f := e.Failure; f == nil || f.Refusal == nil || f.Refusal.Resource != "files" || len(e.Chains) > 0 {
		t.Fatalf("got %+v", e)
	}
	if !strings.Contains(e.String(), "ulimit -n is 3") {
		t.Errorf("%q lacks the limit", e)
	}
}

func TestExplainHasNothingOnASuccess(t *testing.T) {
	e := explain(t, finished(t, "cat /nonexistent; true"))
	if e.Failure != nil || len(e.Refusals)+len(e.Deaths)+len(e.Chains) > 0 || e.String() != "" {
		t.Errorf("got %+v: %s", *e, e)
	}
}

func TestAnExitHasTheSenderOfItsSignal(t *testing.T) {
	processes := snapshot(t, finished(t, "sleep 600 & kill -KILL $!; wait")).Processes
	if sender := processes[1].Exit.Sender; sender == nil || sender.PID != processes[0].ID.PID() || sender.Name != "sh" {
		t.Errorf("the sender is %+v, want the shell", sender)
	}
	if sender := processes[0].Exit.Sender; sender != nil {
		t.Errorf("the shell, which exited, has the sender %+v", sender)
	}
}
