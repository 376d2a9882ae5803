package agent_test

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// commandResult is the exit status and the output of a finished command.
type commandResult struct {
	t              *testing.T
	status         int
	stdout, stderr string
}

func resultOf(t *testing.T, run broodtest.Result) commandResult {
	return commandResult{t: t, status: run.Status, stdout: run.Stdout, stderr: run.Stderr}
}

// want fails the test unless the command had this status, and printed all of the mentions.
func (o commandResult) want(status int, mentions ...string) commandResult {
	o.t.Helper()
	missing := func(words string) bool { return !strings.Contains(o.stdout+o.stderr, words) }
	if o.status != status || slices.ContainsFunc(mentions, missing) {
		o.t.Fatalf("status %d, want %d and %q in:\n%s%s", o.status, status, mentions, o.stdout, o.stderr)
	}
	return o
}

// wantAbsent fails the test if the output has one of the words.
func (o commandResult) wantAbsent(words ...string) commandResult {
	o.t.Helper()
	for _, word := range words {
		if strings.Contains(o.stdout+o.stderr, word) {
			o.t.Errorf("%q shows in:\n%s%s", word, o.stdout, o.stderr)
		}
	}
	return o
}

func (o commandResult) report() *report.Report {
	o.t.Helper()
	r, err := report.Read(strings.NewReader(o.stdout))
	if err != nil {
		o.t.Fatalf("%v\n%s", err, o.stderr)
	}
	return r
}

func decode[T any](o commandResult) (document T) {
	o.t.Helper()
	must(o.t, json.Unmarshal([]byte(o.want(0).stdout), &document))
	return document
}

func wantIncomplete(t *testing.T, r *report.Report, reason string) {
	t.Helper()
	if r.Evidence.Complete || r.Job.Open || !strings.Contains(strings.Join(r.Evidence.Reasons, "\n"), reason) {
		t.Errorf("open %v with evidence %+v, want it closed and incomplete for %q", r.Job.Open, r.Evidence, reason)
	}
}

// findProcess returns the report's process with this PID and start time, or fails the test.
func findProcess(t *testing.T, r *report.Report, id process.ID) *report.Process {
	t.Helper()
	var have []process.ID
	for i, p := range r.Processes {
		have = append(have, process.ID{PID: p.PID, StartTicks: p.StartTicks})
		if have[i] == id && strings.HasPrefix(p.ID, strconv.Itoa(id.PID)+"-") {
			return &r.Processes[i]
		}
	}
	t.Fatalf("the report lists %v, and not %v", have, id)
	return nil
}

func processesNamed(r *report.Report, name string) (found []report.Process) {
	for _, p := range r.Processes {
		if p.Name == name {
			found = append(found, p)
		}
	}
	return found
}
