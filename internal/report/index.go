package report

import (
	"iter"
	"slices"
)

// scansBeforeMap is about how many linear searches cost as much as building a map of the
// processes. A summary needs fewer, so it never pays for the map.
const scansBeforeMap = 24

// Index finds a report's processes by ID, and its marks by name. It is not safe for concurrent use.
type Index struct {
	processes []Process
	scans     int
	positions map[string]int
	marks     []Mark
	markKinds map[string]string
	testNoun  Noun
}

// Index returns an index of the processes and marks that r has now.
func (r *Report) Index() *Index { return &Index{processes: r.Processes, marks: r.Marks} }

// Position returns where a process is in the report's list, or -1.
func (x *Index) Position(id string) int {
	x.scans++
	if x.scans <= scansBeforeMap {
		for i := range x.processes {
			if x.processes[i].ID == id {
				return i
			}
		}
		return -1
	}
	if x.positions == nil {
		x.positions = make(map[string]int, len(x.processes))
		for i := range slices.Backward(x.processes) {
			x.positions[x.processes[i].ID] = i
		}
	}
	if i, ok := x.positions[id]; ok {
		return i
	}
	return -1
}

// Process returns a process, or a blank one if the report does not list it.
func (x *Index) Process(id string) *Process {
	if i := x.Position(id); i >= 0 {
		return &x.processes[i]
	}
	return &Process{ID: id, Program: &Program{}}
}

// Tree yields each process's position and its parent's (-1 for a root), depth
// first and in order of creation. It never reaches a process on a cycle.
func (x *Index) Tree() iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		parents := make([]int, len(x.processes))
		children := make([][]int, len(x.processes))
		var stack []int
		for i := len(x.processes) - 1; i >= 0; i-- {
			parents[i] = -1
			if parent := x.processes[i].Parent; parent != nil {
				parents[i] = x.Position(*parent)
			}
			if parents[i] < 0 {
				stack = append(stack, i)
			} else {
				children[parents[i]] = append(children[parents[i]], i)
			}
		}
		for len(stack) > 0 {
			i := stack[len(stack)-1]
			stack = append(stack[:len(stack)-1], children[i]...)
			if !yield(i, parents[i]) {
				return
			}
		}
	}
}
