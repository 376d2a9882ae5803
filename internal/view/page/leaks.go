package page

import (
	"math"
	"slices"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

func (p *page) leaks() {
	byRoot := map[string]*report.Leak{}
	for i := range p.r.Leaks {
		byRoot[p.r.Leaks[i].Root] = &p.r.Leaks[i]
	}
	p.list(list{
		id: "leaks", title: "Leaks: " + leakTotal(p.r.Leaks), Section: p.d.Leaks, layout: asProblem,
		hint: "What each held when the job ended. A page that forks share is divided among them, so these add up.",
		more: func(i int) string { return p.reconcile(byRoot[p.d.Leaks.Entries[i].Process]) },
	})
}

// leakTotal returns "129 MiB in 2 trees".
func leakTotal(leaks []report.Leak) string {
	var total uint64
	anyKnown, allKnown := false, true
	for i := range leaks {
		leak := &leaks[i]
		if size := leak.Headline(); size != nil {
			total += min(*size, math.MaxUint64-total)
			anyKnown = true
		}
		allKnown = allKnown && leak.PrivateBytes != nil && leak.SharedBytes != nil
	}
	trees := text.Count(len(leaks), "tree", "trees")
	switch {
	case !anyKnown:
		return trees + " of unknown size"
	case !allKnown:
		return "at least " + text.Bytes(total) + " in " + trees
	}
	return text.Bytes(total) + " in " + trees
}

// reconcile explains the other sizes that the page has for a leak's first process. It leaves out those that are close
// to the leak's own, or to each other.
func (p *page) reconcile(leak *report.Leak) string {
	if leak == nil || leak.PrivateBytes == nil {
		return ""
	}
	root := p.index.Process(leak.Root)
	var parts []string
	named := []uint64{*leak.PrivateBytes}
	add := func(size *uint64, meaning string) {
		const noticeable = 1 << 20
		isClose := func(other uint64) bool { return max(*size, other)-min(*size, other) <= max(other/20, noticeable) }
		if size != nil && !slices.ContainsFunc(named, isClose) {
			named = append(named, *size)
			parts = append(parts, text.Bytes(*size)+" "+meaning)
		}
	}
	if root.Now != nil {
		add(root.Now.PrivateBytes, "if the pages that it shares count in full")
	}
	add(root.PeakPrivateBytes, "at its own peak")
	if size, isHolder := p.atPeak[root.ID]; isHolder {
		add(&size, "as its part of the job's peak")
	}
	if len(parts) == 0 {
		return ""
	}
	subject := "It"
	if len(leak.Members) > 1 {
		subject = root.TitleWithPID() + " alone"
	}
	return subject + " has other sizes on this page: " + strings.Join(parts, "; ") + "."
}

// otherSizes has the sizes that the lists give a process, by its position. The tree shows them beside its own.
func (p *page) otherSizes() map[int]map[string]string {
	sizes := map[int]map[string]string{}
	add := func(id, name, words string) {
		if position := p.index.Position(id); position >= 0 {
			if sizes[position] == nil {
				sizes[position] = map[string]string{}
			}
			sizes[position][name] = words
		}
	}
	for id, size := range p.atPeak {
		add(id, "Part of the job's peak", text.Bytes(size))
	}
	for _, leak := range p.d.Leaks.Entries {
		add(leak.Process, "Its leaked tree holds", text.MaybeBytes(leak.Bytes))
	}
	return sizes
}
