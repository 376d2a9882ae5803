// Package lineage walks any tree of processes. The caller says how to get from
// a process to its parent or children, and the zero value stands for none.
//
// Every walk ends, even if the links form a cycle, as they can when a PID is
// reused while /proc is read.
package lineage

import (
	"cmp"
	"iter"
	"slices"
)

// Ancestors yields the parent of p, its parent, and so on. On a cycle it may
// yield a process twice before it stops.
func Ancestors[P comparable](p P, parent func(P) P) iter.Seq[P] {
	return func(yield func(P) bool) {
		// This is Brent's way to find a cycle, which allocates nothing.
		var none P
		checkpoint, steps := p, 0
		for next := parent(p); next != none && next != checkpoint && yield(next); next = parent(next) {
			if steps++; steps&(steps-1) == 0 {
				checkpoint = next
			}
		}
	}
}

// Branch returns the child of root that p is or descends from, or none.
func Branch[P comparable](p, root P, parent func(P) P) (branch P) {
	for ancestor := range Ancestors(p, parent) {
		if ancestor == root {
			return p
		}
		p = ancestor
	}
	return branch
}

// Subtree yields root and its descendants, each once and before its children,
// with its depth below root.
func Subtree[P comparable](root P, children func(P) []P) iter.Seq2[P, int] {
	type visit struct {
		process P
		depth   int
	}
	return func(yield func(P, int) bool) {
		seen := map[P]bool{}
		for stack := []visit{{root, 0}}; len(stack) > 0; {
			at := stack[len(stack)-1]
			if stack = stack[:len(stack)-1]; seen[at.process] {
				continue
			}
			if seen[at.process] = true; !yield(at.process, at.depth) {
				return
			}
			for _, child := range slices.Backward(children(at.process)) {
				stack = append(stack, visit{child, at.depth + 1})
			}
		}
	}
}

// SortDeepestFirst puts children before their parents, and of equally deep
// processes the youngest first. byAge orders from the oldest.
func SortDeepestFirst[P any](processes []P, depth func(P) int, byAge func(a, b P) int) {
	slices.SortFunc(processes, func(a, b P) int { return cmp.Or(cmp.Compare(depth(b), depth(a)), byAge(b, a)) })
}
