package run

import (
	"os"
	"slices"
	"strings"
	"time"

	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/view/summary"
)

// openStackFile lets the adapters of a job with a timeout offer their stacks.
func (j *job) openStackFile() (closeFile func()) {
	if j.Guards.Timeout > 0 {
		var err error
		if j.stackFile, err = reap.NewStackFile(); err == nil {
			return j.stackFile.Close
		}
		j.Log.Warn().Err(err).Msg("adapters cannot print their stacks at the timeout")
	}
	return func() {}
}

// stackRequest asks for nothing at a stop for memory, where the job must not go on growing.
func (j *job) stackRequest(stop *build.Stop) reap.StackRequest {
	if stop.Reason.Cause != report.StoppedByTimeout || stop.Snapshot == nil {
		return reap.StackRequest{}
	}
	stderr := j.Outputs.Stderr // A queue never fails.
	style := summary.StyleFor(os.Stderr)
	return reap.StackRequest{
		Candidates: stuckProcesses(stop.Snapshot), File: j.stackFile,
		OnAsk: func(p *report.Process, isFatal bool) {
			if isFatal {
				j.updateStop(func() { stop.EndedForStacks = append(stop.EndedForStacks, p.ID) })
			}
			_ = summary.WriteAsking(stderr, p, isFatal, style)
		},
		OnAnswer: func(_ *report.Process, stacks string) {
			_ = summary.WriteStacks(stderr, withoutPytestFrames(stacks), style)
		},
	}
}

// minHangTime is how long a test must have run for its stacks to be of interest.
const minHangTime = time.Second

// stuckProcesses returns those on the chains, and then the other workers that have a mark open. It leaves out a chain
// that has only just changed, since that has not hung.
func stuckProcesses(look *report.Report) (stuck []*report.Process) {
	var ids []string
	seen := map[string]bool{"": true}
	for _, chain := range look.Stuck {
		for _, link := range chain.Links {
			if chain.Verdict != report.ChainProgressing {
				ids = append(ids, link.Process)
			}
		}
	}
	for _, mark := range look.RunningMarks(look.Job.Duration) {
		if (look.Job.Duration - mark.Since).Duration() >= minHangTime {
			ids = append(ids, mark.Worker)
		}
	}
	index := look.Index()
	for _, id := range ids {
		if p := index.Process(id); !seen[id] && p.Exit == nil {
			seen[id] = true
			stuck = append(stuck, p)
		}
	}
	return stuck
}

// withoutPytestFrames drops the dozens of frames by which pytest calls a test. It keeps the innermost of each thread,
// in case pytest itself hangs.
func withoutPytestFrames(stacks string) string {
	harness := []string{
		"/_pytest/", "/pluggy/", "/xdist/", "/execnet/", "/pytest/__main__.py", `"<frozen runpy>"`, `"<string>"`,
	}
	var kept strings.Builder
	isInnermost := true
	for line := range strings.Lines(stacks) {
		isFrame := strings.HasPrefix(line, `  File "`)
		isInLine := func(part string) bool { return strings.Contains(line, part) }
		if !isFrame || isInnermost || !slices.ContainsFunc(harness, isInLine) {
			kept.WriteString(line)
		}
		isInnermost = !isFrame
	}
	return kept.String()
}
