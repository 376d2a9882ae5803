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
		// Brent's algorithm detects a cycle without allocating.
		var none P
		checkpoint := p
		steps := 0
		for next := parent(p); next != none && next != checkpoint && yield(next); next = parent(next) {
			steps++
			if isPowerOfTwo := steps&(steps-1) == 0; isPowerOfTwo {
				checkpoint = next
			}
		}
	}
}

// Branch returns the child of root that p is or descends from, or the zero value.
func Branch[P comparable](p, root P, parent func(P) P) (branch P) {
	for ancestor := range Ancestors(p, parent) {
		if ancestor == root {
			return p
		}
		p = ancestor
	}
	return branch
}

// Subtree yields root and its descendants with their depths below root. It yields
// each process once, and before its children.
func Subtree[P comparable](root P, children func(P) []P) iter.Seq2[P, int] {
	type visit struct {
		process P
		depth   int
	}
	return func(yield func(P, int) bool) {
		seen := map[P]bool{}
		for stack := []visit{{root, 0}}; len(stack) > 0; {
			next := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if seen[next.process] {
				continue
			}
			seen[next.process] = true
			if !yield(next.process, next.depth) {
				return
			}
			for _, child := range slices.Backward(children(next.process)) {
				stack = append(stack, visit{child, next.depth + 1})
			}
		}
	}
}

// SortDeepestFirst puts children before their parents, and at equal depth the
// youngest first. byAge must order processes from the oldest.
func SortDeepestFirst[P any](processes []P, depth func(P) int, byAge func(a, b P) int) {
	slices.SortFunc(processes, func(a, b P) int { return cmp.Or(cmp.Compare(depth(b), depth(a)), byAge(b, a)) })
}
