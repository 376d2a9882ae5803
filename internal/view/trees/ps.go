package trees

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/text"
)

const (
	// maxAlike is how many childless siblings of one role get rows of their own.
	maxAlike  = 12
	maxIndent = 8
)

// WritePS writes each tree with a row for every member.
func WritePS(w io.Writer, found findings.Scan) error {
	p := newPage(w)
	if len(found.Trees) == 0 {
		p.line("No browsers are running.")
	} else {
		count := text.Count(len(found.Trees), "browser tree", "browser trees")
		p.line("%s: %s.", count, describeMemory(private, found.Trees...))
	}
	for _, tree := range found.Trees {
		kind := "test"
		if tree.Desktop {
			kind = "desktop"
		}
		p.line("")
		p.line("%s: %s, %s, %s", title(tree), describeMemory(private, tree), kind, userAndAge(tree))
		p.split(tree)
		p.origin(tree)
		table := memberTable{p, tree.MemoryBytes != nil}
		table.heading()
		table.members(tree.Members)
	}
	if orphans := filter(found.Trees, func(tree findings.Tree) bool { return tree.Orphaned }); len(orphans) > 0 {
		p.line("")
		count := text.Count(len(orphans), "tree is", "trees are")
		p.line("%s orphaned: `brood leaks` tells whether anything still uses them.", count)
	}
	return p.finish(found.Warnings)
}

// memberTable lists a tree's processes. If their shared memory is unknown, it shows private memory.
type memberTable struct {
	page
	hasMemory bool
}

func (p memberTable) heading() {
	sizes := fmt.Sprintf("%8s", "PRIVATE")
	if p.hasMemory {
		sizes = fmt.Sprintf("%8s  %8s", "MEMORY", "SHARED")
	}
	p.line("  %8s  %s  %8s  %s", "PID", sizes, "RSS", "ROLE")
}

// members writes a row for each member, but sums up the end of a long run of similar siblings.
func (p memberTable) members(members []findings.Member) {
	isLeaf := func(i int) bool { return i+1 == len(members) || members[i+1].Depth <= members[i].Depth }
	for start := 0; start < len(members); {
		first := members[start]
		isAlike := func(i int) bool {
			return isLeaf(i) && members[i].Depth == first.Depth && role(members[i]) == role(first)
		}
		end := start + 1
		for isLeaf(start) && end < len(members) && isAlike(end) {
			end++
		}
		shown := end
		if end-start > maxAlike+1 {
			shown = start + maxAlike
		}
		for _, m := range members[start:shown] {
			p.row(fmt.Sprint(m.PID), m, strings.TrimSpace(role(m)+"  "+detail(m)))
		}
		if rest := members[shown:end]; len(rest) > 0 {
			sum := findings.Member{Depth: first.Depth, PrivateBytes: new(uint64), RSSBytes: new(uint64)}
			sum.Memory = findings.NewMemory(new(uint64), new(uint64))
			for _, m := range rest {
				sum.Memory = sum.Plus(m.Memory)
				sum.PrivateBytes = findings.Sum(sum.PrivateBytes, m.PrivateBytes)
				sum.RSSBytes = findings.Sum(sum.RSSBytes, m.RSSBytes)
			}
			p.row("", sum, fmt.Sprintf("%s  and %d more", role(first), len(rest)))
		}
		start = end
	}
}

func (p memberTable) row(pid string, m findings.Member, label string) {
	sizes := fmt.Sprintf("%8s", text.MaybeBytes(m.PrivateBytes))
	if p.hasMemory {
		sizes = fmt.Sprintf("%8s  %8s", text.MaybeBytes(m.MemoryBytes), text.MaybeBytes(m.SharedBytes))
	}
	indent := strings.Repeat("  ", min(m.Depth, maxIndent))
	p.line("  %8s  %s  %8s  %s%s", pid, sizes, text.MaybeBytes(m.RSSBytes), indent, label)
}

func role(m findings.Member) string { return cmp.Or(m.RoleName(), "-") }

// detail returns what to show after a member's role, such as a browser's flags.
func detail(m findings.Member) string {
	switch role(m) {
	case browser.Browser.String():
		return strings.Join(append([]string{cmp.Or(m.Executable, m.Name)}, m.Flags...), " ")
	case browser.Utility.String():
		flags := program.Command(m.Flags)
		service := cmp.Or(flags.Word("utility-sub-type"), flags.Word("contentproc"))
		return service[strings.LastIndexByte(service, '.')+1:]
	case "-", browser.Helper.String(), browser.Driver.String():
		return m.Name + " " + m.Script
	}
	return ""
}
