package broodtest

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
)

// A Trace is a directory in which strace keeps a file for each thread. It is
// a source of truth that shares no code with brood.
type Trace string

// Wrapper puts strace around brood, where its own probing children are not in the job.
func (dir Trace) Wrapper(t *testing.T) []string {
	return []string{
		testkit.NeedProgram(t, "strace"), "-ff", "-qq", "--seccomp-bpf", "--decode-pids=pidns",
		"-e", "trace=fork,vfork,clone,clone3", "-e", "signal=none", "-o", filepath.Join(string(dir), "task"),
	}
}

// In another PID namespace, a call's result comes with its translation into strace's.
var created = regexp.MustCompile(`\) += (?:\d+ /\* )?(\d+)(?: in strace's PID NS \*/)?$`)

var split = regexp.MustCompile(` <unfinished \.\.\.>\n(?:\+\+\+ .*\n)*<\.\.\. \w+ resumed>`)

// lineage is what a trace shows below one process.
type lineage struct {
	dir      Trace
	creators map[int]int
	// cutShort holds processes that were killed inside a fork, whose result strace never saw.
	cutShort map[int]bool
	visited  map[int]bool
}

func (l *lineage) visit(task, process int) {
	// A thread that ended before strace could translate its ID names another task, or none.
	calls, err := os.ReadFile(filepath.Join(string(l.dir), "task."+strconv.Itoa(task)))
	if err != nil || l.visited[task] {
		return
	}
	l.visited[task] = true
	// An exec from another thread splits a call over two lines, and only the first has its flags.
	for call := range strings.SplitSeq(split.ReplaceAllString(string(calls), ""), "\n") {
		isThread, match := strings.Contains(call, "CLONE_THREAD"), created.FindStringSubmatch(call)
		if match == nil {
			l.cutShort[process] = l.cutShort[process] || !isThread && strings.HasSuffix(call, "= ?")
			continue
		}
		child, _ := strconv.Atoi(match[1])
		if isThread {
			l.visit(child, process)
		} else {
			l.creators[child] = process
			l.visit(child, child)
		}
	}
}

// Check wants the report to have exactly the traced processes, each with its creator.
func (dir Trace) Check(t *testing.T, r *report.Report) {
	t.Helper()
	root := r.Processes[0]
	seen := lineage{dir, map[int]int{}, map[int]bool{}, map[int]bool{}}
	seen.visit(root.PID, root.PID)
	t.Logf("strace saw %d processes, and brood %d", 1+len(seen.creators), r.Totals.Processes)
	if r.Totals.Processes != len(r.Processes) {
		t.Errorf("the total is %d processes, but %d are listed", r.Totals.Processes, len(r.Processes))
	}

	pids := map[string]int{root.ID: root.PID}
	for _, p := range r.Processes[1:] {
		pids[p.ID] = p.PID
		if p.Parent == nil {
			t.Fatalf("%s has no parent", p.TitleWithPID())
		}
		parent := pids[*p.Parent]
		creator, traced := seen.creators[p.PID]
		delete(seen.creators, p.PID)
		switch {
		case !traced && !seen.cutShort[parent]:
			t.Errorf("strace did not see %s created", p.TitleWithPID())
		case traced && creator != parent:
			t.Errorf("%s has parent %d, but strace saw %d create it", p.TitleWithPID(), parent, creator)
		}
	}
	for pid, creator := range seen.creators {
		t.Errorf("the report lacks process %d, which %d created", pid, creator)
	}
}
