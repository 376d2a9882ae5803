package trees

import (
	"fmt"
	"slices"

	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/text"
)

// measure is a way to weigh a tree.
type measure struct {
	bytesOf func(findings.Tree) *uint64
	// remark tells a measure apart from memory.
	remark string
}

var (
	memory    = measure{func(tree findings.Tree) *uint64 { return tree.MemoryBytes }, ""}
	private   = measure{func(tree findings.Tree) *uint64 { return tree.PrivateBytes }, " (private memory)"}
	footprint = measure{func(tree findings.Tree) *uint64 { return tree.FootprintBytes }, " (RSS and swap)"}
)

// weigh sums the trees' memory. That needs the right to trace each process, so
// it takes the fallback if any tree's is unknown.
func weigh(fallback measure, trees ...findings.Tree) string {
	by := memory
	if slices.ContainsFunc(trees, func(tree findings.Tree) bool { return tree.MemoryBytes == nil }) {
		by = fallback
	}
	total, processes := new(uint64), 0
	for _, tree := range trees {
		total, processes = findings.Sum(total, by.bytesOf(tree)), processes+tree.Processes
	}
	count := text.Count(processes, "process", "processes")
	if total == nil {
		return "unknown memory in " + count
	}
	return text.Bytes(*total) + " in " + count + by.remark
}

// split writes the two sides of a tree's memory, and the footprint that the rules go by.
func (p page) split(tree findings.Tree) {
	if tree.MemoryBytes == nil {
		return
	}
	words := fmt.Sprintf("%s private + %s shared", text.MaybeBytes(tree.PrivatePSSBytes), text.MaybeBytes(tree.SharedBytes))
	if tree.Judgement != nil {
		words += "; " + text.MaybeBytes(tree.FootprintBytes) + " in RSS and swap"
	}
	p.field("memory", words)
}
