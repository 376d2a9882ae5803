package leaks

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/linux/pressure"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/procfs"
)

// lenient returns options with no minimum of memory or pressure, under which every process
// seems an hour older than it is.
func lenient() leak.Options {
	return leak.Options{
		Rules:  leak.Rules{MinFootprint: new(uint64), Pressure: pressure.Any},
		Uptime: func() time.Duration { return process.Uptime() + time.Hour },
	}
}

func (h host) scan(opts leak.Options) []findings.Tree {
	h.Helper()
	found, err := leak.Scan(h.Context(), opts)
	h.must(err)
	return found.Trees
}

// onlyTree scans once, and expects exactly one tree.
func (h host) onlyTree(opts leak.Options) findings.Tree {
	h.Helper()
	trees := h.scan(opts)
	if len(trees) != 1 {
		h.Fatalf("want one tree, got %s", dump(trees))
	}
	return trees[0]
}

// awaitTree waits until the tree with this root has at least that many processes.
func (h host) awaitTree(root, processes int) (tree findings.Tree) {
	h.Helper()
	testkit.Eventually(h, fmt.Sprintf("a tree of %d processes at %d", processes, root), func() bool {
		trees := h.scan(lenient())
		i := slices.IndexFunc(trees, func(t findings.Tree) bool { return t.RootPID == root && t.Processes >= processes })
		if i >= 0 {
			tree = trees[i]
		}
		return i >= 0
	})
	return tree
}

// awaitVerdict waits until the only tree has this verdict and exactly these blockers.
func (h host) awaitVerdict(opts leak.Options, verdict findings.Verdict, blockers ...findings.Blocker) findings.Tree {
	h.Helper()
	for deadline := time.Now().Add(testkit.Timeout); ; time.Sleep(20 * time.Millisecond) {
		trees := h.scan(opts)
		if len(trees) == 1 && trees[0].Verdict == verdict && slices.Equal(trees[0].BlockedBy, blockers) {
			return trees[0]
		}
		if time.Now().After(deadline) {
			h.Fatalf("want one tree, %s and blocked by %v; got %s", verdict, blockers, dump(trees))
		}
	}
}

func (h host) reap(opts leak.Options) []findings.Result {
	h.Helper()
	results, err := reap.Run(h.Context(), reap.Options{Options: opts, Yes: true, RemoveProfiles: true})
	h.must(err)
	return results.Trees
}

// reapAll expects that reap ends exactly one tree, and leaves no process but the test's.
func (h host) reapAll(opts leak.Options) findings.Result {
	h.Helper()
	results := h.reap(opts)
	if len(results) != 1 || results[0].Outcome != report.Ended {
		h.Fatalf("want one tree ended, got %s", dump(results))
	}
	if left := h.otherProcesses(); len(left) > 0 {
		h.Fatalf("%d processes survived, such as %+v", len(left), left[0])
	}
	return results[0]
}

// reapNothing expects that reap signals no process of any tree.
func (h host) reapNothing(opts leak.Options) {
	h.Helper()
	for _, r := range h.reap(opts) {
		if r.Outcome != report.Left || !r.Root().MayBeAlive() || len(r.Removals) > 0 {
			h.Fatalf("want the tree left alone, got %s", dump(r))
		}
	}
}

func countRole(tree findings.Tree, role string) (n int) {
	for _, m := range tree.Members {
		if m.Role != nil && *m.Role == role {
			n++
		}
	}
	return n
}

// fixedLineage stands in for an agent that knows these processes.
func fixedLineage(origins ...agentapi.Origin) leak.LineageFunc {
	return func(context.Context) (*agentapi.Lineage, error) { return &agentapi.Lineage{Processes: origins}, nil }
}

// beforeRescan returns options that run change between the first scan of a reap, and the
// scan with which it confirms its decision.
func beforeRescan(change func()) leak.Options {
	opts := lenient()
	scans := 0
	opts.Lineage = func(context.Context) (*agentapi.Lineage, error) {
		scans++
		if scans == 2 {
			change()
		}
		return nil, nil
	}
	return opts
}

// awaitIdle waits until a fake browser's processes sleep, having done all that their flags ask.
func (h host) awaitIdle(tree findings.Tree) {
	h.Helper()
	testkit.Eventually(h, "the tree to be idle", func() bool {
		return !slices.ContainsFunc(tree.Members, func(m findings.Member) bool {
			stat, _ := procfs.Default().Stat(m.PID)
			return stat.State != 'S'
		})
	})
}

// browsers returns what `brood ps` lists.
func (h host) browsers() []findings.Tree {
	h.Helper()
	found, err := leak.Browsers(h.Context(), lenient())
	h.must(err)
	return found.Trees
}

func (h host) awaitBrowser() {
	h.Helper()
	testkit.Eventually(h, "a browser", func() bool { return len(h.browsers()) == 1 })
}

func (h host) expectRemoved(r findings.Result) {
	h.Helper()
	if len(r.Removals) != 1 || !r.Removals[0].Removed || exists(r.Removals[0].Path) {
		h.Fatalf("want the profile removed, got %s", dump(r.Removals))
	}
}

func (h host) expectUntouched(id process.ID) {
	h.Helper()
	if stat, err := procfs.Default().Stat(id.PID); err != nil || !id.MayBeAlive() || stat.State == 'T' {
		h.Errorf("process %d was signalled: %+v, %v", id.PID, stat, err)
	}
}
