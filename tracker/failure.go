package tracker

import (
	"cmp"

	"github.com/brood/brood/internal/report"
)

// Failure says where the failure of the root began. Later versions may add fields.
type Failure struct {
	// Process is as far down from the root as the failure is known to lead.
	Process ID
	// After is a descendant that failed just before, or zero. It is the likely origin, but need not be.
	After ID
	// Test is the name that an adapter or `brood mark` has given. It is empty for none.
	Test string
	// Refusal is what the last of the two processes was refused just before it failed, or nil.
	Refusal *Refusal
}

// Death is a process that a fault, a limit or an outsider has ended. Later versions may add fields.
type Death struct {
	Process ID
	// Cause is "fault", "oom", "limit", "memory" or "killed".
	Cause string
	// OutOfHeap says that a runtime has given up at its own heap limit.
	OutOfHeap bool
	// Sender is set for the cause "killed", if it is known.
	Sender *Sender
	Test   string
}

// Sender is the process that sent a signal. It need not be in the tree.
type Sender struct {
	PID int
	// Name can hold arbitrary bytes.
	Name string
}

// Refusal is a resource that the kernel has refused to a process, which may have recovered. Later versions may add
// fields.
type Refusal struct {
	// Resource is "disk", "files", "processes" or "memory".
	Resource string
	Process  ID
	// Test ran at the first of Count refusals. UsedMost is the test that had taken the most of the resource. Either
	// can be empty.
	Test, UsedMost string
	Count          int
	// Detail names the limit and its value, as far as they are known. It can hold arbitrary bytes.
	Detail string
}

func failureOf(r *report.Report) *Failure {
	from := r.Failure
	if from == nil {
		return nil
	}
	f := &Failure{Process: parseID(from.Process), After: parseID(from.After), Test: from.Mark}
	if from.Limit != nil {
		f.Refusal = new(refusalOf(r.Limits[*from.Limit]))
	}
	return f
}

func deathOf(from report.Death) Death {
	return Death{
		Process: parseID(from.Process), Cause: string(from.Cause), OutOfHeap: from.Scope == report.HeapScope,
		Sender: senderOf(from.Sender), Test: from.Mark,
	}
}

func refusalOf(from report.Refusal) Refusal {
	refusal := Refusal{
		Resource: string(from.Resource), Process: parseID(from.Process), Test: *cmp.Or(from.Mark, new("")),
		Count: from.Count, Detail: from.Detail,
	}
	if from.UsedMost != nil {
		refusal.UsedMost = from.UsedMost.Mark
	}
	return refusal
}
