// Package stuck finds who waits for whom in a job, from the waits that its report lists.
//
// Nearly all waits of a job are harmless: workers listen to their harness, and a browser's processes to each other.
// So a search from a running test's worker gives a weight to each wait of the processes that the worker may be waiting
// for, and takes the heaviest. The chain then goes on from the process that could end that wait.
package stuck

import (
	"slices"

	"github.com/brood/brood/internal/report"
)

const (
	// maxTestChains is how many running tests get a chain.
	maxTestChains = 2
	// maxTestsTried bounds the searches, each of which may visit every process.
	maxTestsTried = 8
)

// Find returns the chains that explain why an open job does not end, the most telling first. It takes linear time.
func Find(r *report.Report) []report.Chain {
	g := newGraph(r)
	tests := g.runningTests()
	chains := g.chainsOfTests(tests)
	if len(tests) == 0 {
		chains = g.chainOfJob()
	}
	chains = append(chains, g.chainsOfBystanders(chains, tests)...)
	for i := range chains {
		chains[i].Seen = g.now
	}
	return chains
}

// chainsOfTests explains the tests that have run longest, and counts the others.
func (g *graph) chainsOfTests(tests []origin) (chains []report.Chain) {
	for _, test := range tests[:min(len(tests), maxTestsTried)] {
		chain := g.chainFrom(test)
		if len(chains) > 0 && chain.Verdict == report.ChainProgressing {
			continue
		}
		if len(chains) > 0 && chains[0].Verdict == report.ChainProgressing {
			chains = nil
		}
		if !slices.ContainsFunc(chains, func(c report.Chain) bool { return lastLink(c).Process == lastLink(chain).Process }) {
			chains = append(chains, chain)
		}
		if len(chains) == maxTestChains {
			break
		}
	}
	if n := len(chains); n > 0 {
		chains[n-1].Others = len(tests) - n
	}
	return chains
}

// chainOfJob starts from the command, or else from the oldest process that it has left.
func (g *graph) chainOfJob() []report.Chain {
	if len(g.live) == 0 {
		return nil
	}
	return []report.Chain{g.chainFrom(origin{report.RunningMark{Since: g.lastMarkEvent}, g.live[0]})}
}

// chainsOfBystanders names a suspended and a busy process that no chain has reached.
func (g *graph) chainsOfBystanders(chains []report.Chain, tests []origin) (more []report.Chain) {
	named := map[report.State]bool{}
	for _, chain := range chains {
		for _, link := range chain.Links {
			named[link.State] = true
		}
		// While tests come and go, or run unexplained, busy processes are no news.
		if chain.Others > 0 || chain.Verdict == report.ChainProgressing && len(tests) > 0 {
			named[report.StateBusy] = true
		}
	}
	isExplained := len(chains) > 0 && chains[0].Verdict == report.ChainStuck
	for _, state := range []report.State{report.StateSuspended, report.StateBusy} {
		var best *node
		for _, n := range g.live {
			isNews := n.State == state && !g.isRecent(n.Started) && !(isExplained && n.isBusyAtTimes())
			if isNews && (best == nil || n.cpus() > best.cpus()) {
				best = n
			}
		}
		if best == nil || named[state] {
			continue
		}
		chain := report.Chain{Verdict: report.ChainBusy, Since: best.Started, Links: []report.Link{best.link(nil)}}
		if state == report.StateSuspended {
			chain.Verdict = report.ChainWaiting
		}
		more = append(more, chain)
	}
	return more
}

func lastLink(c report.Chain) report.Link { return c.Links[len(c.Links)-1] }
