package lineage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"
)

// 1 has the children 2 and 3, and 2 has 4. The parents of 5, 6 and 7 form a cycle, and 8 is a child of 5.
var parents = map[int]int{2: 1, 3: 1, 4: 2, 5: 6, 6: 7, 7: 5, 8: 5}

func parent(p int) int { return parents[p] }

func children(p int) []int {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(parents)), func(child int) bool { return parents[child] != p })
}

func TestAncestors(t *testing.T) {
	for p, want := range map[int][]int{1: nil, 4: {2, 1}, 8: {5, 6, 7}} {
		got := slices.Collect(Ancestors(p, parent))
		if p == 8 {
			got = got[:min(len(got), len(want))] // A cycle may be repeated before the walk stops.
		}
		if !slices.Equal(got, want) {
			t.Errorf("the ancestors of %d are %v, want %v", p, got, want)
		}
	}
}

func TestBranch(t *testing.T) {
	for ends, want := range map[[2]int]int{{4, 1}: 2, {4, 2}: 4, {4, 3}: 0, {1, 1}: 0, {8, 1}: 0} {
		if got := Branch(ends[0], ends[1], parent); got != want {
			t.Errorf("the branch of %d below %d is %d, want %d", ends[0], ends[1], got, want)
		}
	}
}

func TestSubtreeAndSortDeepestFirst(t *testing.T) {
	for root, want := range map[int]string{1: "[1 2 4 3] [4 3 2 1]", 5: "[5 7 6 8] [6 8 7 5]"} {
		var order []int
		depths := map[int]int{}
		for p, depth := range Subtree(root, children) {
			order = append(order, p)
			depths[p] = depth
		}
		deepest := slices.Clone(order)
		SortDeepestFirst(deepest, func(p int) int { return depths[p] }, cmp.Compare)
		if got := fmt.Sprint(order, deepest); got != want {
			t.Errorf("below %d: got %s, want %s", root, got, want)
		}
	}
}
