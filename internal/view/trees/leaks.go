package trees

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/brood/brood/internal/linux/pressure"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/text"
)

// WriteLeaks writes the orphaned trees with their verdicts.
func WriteLeaks(w io.Writer, found findings.Scan) error {
	p := newPage(w)
	p.counts(found.Trees, found.Pressure)
	for _, tree := range found.Trees {
		p.tree(strings.ReplaceAll(string(tree.Verdict), "_", " "), tree)
	}
	if endable := filter(found.Trees, findings.Tree.Endable); len(endable) > 0 {
		p.line("")
		p.line("%s may be ended: run `brood reap --yes` with the same flags.", text.Count(len(endable), "tree", "trees"))
	}
	return p.finish(found.Warnings)
}

// WriteReap writes what became of each tree, or would.
func WriteReap(w io.Writer, results findings.Reap) error {
	p := newPage(w)
	var all []findings.Tree
	byOutcome := map[report.Outcome][]findings.Tree{}
	for _, r := range results.Trees {
		all = append(all, r.Tree)
		byOutcome[r.Outcome] = append(byOutcome[r.Outcome], r.Tree)
	}
	if len(all) > 0 {
		p.line("%s", reapHeadline(results.DryRun, byOutcome))
	}
	p.counts(all, results.Pressure)
	for _, r := range results.Trees {
		p.tree(strings.ReplaceAll(string(r.Outcome), "_", " "), r.Tree)
		p.field(string(r.Outcome), r.OutcomeReason)
		p.field("exits", exits(r))
		for _, removal := range r.Removals {
			p.removal(removal)
		}
	}
	return p.finish(results.Warnings)
}

func reapHeadline(dryRun bool, byOutcome map[report.Outcome][]findings.Tree) string {
	describe := func(outcome report.Outcome) string {
		trees := byOutcome[outcome]
		if len(trees) == 0 {
			return "nothing"
		}
		return fmt.Sprintf("%s, %s", text.Count(len(trees), "tree", "trees"), describeMemory(footprint, trees...))
	}
	if dryRun {
		return fmt.Sprintf("Nothing was changed. With --yes, brood would end %s.", describe(findings.WouldEnd))
	}
	headline := fmt.Sprintf("Ended %s.", describe(report.Ended))
	if n := len(byOutcome[report.Survived]); n > 0 {
		headline += fmt.Sprintf(" %d survived.", n)
	}
	if n := len(byOutcome[report.Spared]); n > 0 {
		headline += fmt.Sprintf(" Spared %d on the second look.", n)
	}
	return headline
}

// counts writes how many trees have each verdict, and the host's memory pressure.
func (p page) counts(trees []findings.Tree, now *pressure.Reading) {
	if len(trees) == 0 {
		p.line("No orphaned browser trees.")
		return
	}
	with := func(verdict findings.Verdict) []findings.Tree {
		return filter(trees, func(tree findings.Tree) bool { return tree.Verdict == verdict })
	}
	parts := []string{"none leaked"}
	if leaked := with(findings.Leaked); len(leaked) > 0 {
		parts[0] = fmt.Sprintf("%d leaked, with %s", len(leaked), describeMemory(footprint, leaked...))
	}
	if held := with(findings.Held); len(held) > 0 {
		parts = append(parts, fmt.Sprintf("%d held, with %s", len(held), describeMemory(footprint, held...)))
	}
	if n := len(with(findings.InUse)); n > 0 {
		parts = append(parts, fmt.Sprintf("%d in use", n))
	}
	if n := len(with(findings.Desktop)); n > 0 {
		parts = append(parts, fmt.Sprintf("%d desktop", n))
	}
	p.line("Found %s: %s.", text.Count(len(trees), "orphaned tree", "orphaned trees"), strings.Join(parts, "; "))
	if now != nil {
		p.line("Memory pressure is %s: %s.", now.Level, now.Reason)
	}
}

// tree writes one tree under its status, with the reasons for its verdict.
func (p page) tree(status string, tree findings.Tree) {
	p.line("")
	p.line("%-10s %s: %s, %s", strings.ToUpper(status), title(tree), describeMemory(footprint, tree), userAndAge(tree))
	p.split(tree)
	p.field("why", tree.Reason)
	p.origin(tree)
	p.field("to end", adviceOnHeld(tree))
	if kept := filter(tree.Members, func(m findings.Member) bool { return m.Kept }); len(kept) > 0 {
		p.field("kept", fmt.Sprintf("%s, such as %s (%d)", text.Processes(len(kept)), kept[0].Name, kept[0].PID))
	}
	// Blockers matter only for a leaked tree, but an unreadable process also limits any other verdict.
	label := "blocked"
	for _, blocker := range tree.BlockedBy {
		if tree.Verdict == findings.Leaked || blocker == findings.Unreadable {
			p.field(label, fmt.Sprintf("%s: %s", blocker, tree.Why[blocker]))
			label = ""
		}
	}
}

func adviceOnHeld(tree findings.Tree) string {
	if len(tree.HeldBy) == 0 {
		return ""
	}
	command := "kill"
	for _, owner := range tree.HeldBy {
		command += fmt.Sprint(" ", owner.PID)
	}
	return "`" + command + "`, unless it is a service that somebody deployed; " +
		"brood never ends a held tree. What remains is for `brood reap`"
}

func exits(r findings.Result) string {
	switch {
	case r.Exited == 0:
		return ""
	case r.Killed == 0:
		return fmt.Sprintf("%d observed, after SIGTERM", r.Exited)
	}
	return fmt.Sprintf("%d observed, %d of them only after SIGKILL", r.Exited, r.Killed)
}

func (p page) removal(r report.Profile) {
	switch {
	case r.Removed:
		p.field("removed", r.Path)
	case r.Reason == "":
		p.field("remove", r.Path)
	case r.Path == "":
		p.field("stays", "the profile: "+r.Reason)
	default:
		p.field("stays", r.Path+": "+r.Reason)
	}
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(value T) bool { return !keep(value) })
}
