package trees

import (
	"slices"

	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/text"
)

// measure is one of a tree's figures of memory.
type measure struct {
	bytesOf func(findings.Tree) *uint64
	// remark follows the figure, so that it is not taken for private plus shared memory.
	remark string
}

var (
	memory    = measure{func(tree findings.Tree) *uint64 { return tree.MemoryBytes }, ""}
	private   = measure{func(tree findings.Tree) *uint64 { return tree.PrivateBytes }, " (private memory)"}
	footprint = measure{func(tree findings.Tree) *uint64 { return tree.FootprintBytes }, " (RSS and swap)"}
)

// describeMemory sums the memory and the processes of some trees. Reading their memory takes
// the right to trace each process, so it uses the fallback if that of any tree is unknown.
func describeMemory(fallback measure, trees ...findings.Tree) string {
	by := memory
	if slices.ContainsFunc(trees, func(tree findings.Tree) bool { return tree.MemoryBytes == nil }) {
		by = fallback
	}
	total := new(uint64)
	processes := 0
	for _, tree := range trees {
		total = findings.Sum(total, by.bytesOf(tree))
		processes += tree.Processes
	}
	count := text.Processes(processes)
	if total == nil {
		return "unknown memory in " + count
	}
	return text.Bytes(*total) + " in " + count + by.remark
}

// split writes a tree's private and shared memory, and the RSS and swap by which the rules judge it.
func (p page) split(tree findings.Tree) {
	if tree.MemoryBytes == nil {
		return
	}
	words := text.MaybeBytes(tree.PrivatePSSBytes) + " private + " + text.MaybeBytes(tree.SharedBytes) + " shared"
	if tree.Judgement != nil {
		words += "; " + text.MaybeBytes(tree.FootprintBytes) + " in RSS and swap"
	}
	p.field("memory", words)
}
