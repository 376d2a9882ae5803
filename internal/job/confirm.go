package job

import (
	"github.com/brood/brood/internal/event"
	"github.com/brood/brood/internal/machine"
	"github.com/brood/brood/internal/proc"
	"github.com/brood/brood/internal/report"
)

// sharedGrowth returns a reader of how much more shared memory brood's cgroup, or
// else the host, holds than now. What cannot be read confirms nothing, and is 0.
func sharedGrowth() func() uint64 {
	read := machine.SharedMemoryOf(ownPID())
	before, failure := read()
	return func() uint64 {
		now, err := read()
		if failure != nil || err != nil {
			return 0
		}
		return now - min(before, now)
	}
}

// isReallyOver holds brood's own sums against the kernel's figures, so that drift cannot end a job.
func (j *running) isReallyOver(r *report.Report, level uint64) bool {
	if r == nil {
		return false
	}
	var counted, largest uint64
	if _, shared := r.SplitNow(); shared != nil {
		counted = *shared
	}
	whole := map[proc.ID]uint64{}
	var ids []proc.ID
	for i := range r.Processes {
		p := &r.Processes[i]
		if id, err := event.ParseID(p.ID); err == nil && p.Exit == nil && p.Now != nil && p.Now.PrivateBytes != nil {
			ids = append(ids, proc.IDOf(id))
			whole[proc.IDOf(id)], largest = *p.Now.PrivateBytes, max(largest, *p.Now.PrivateBytes)
		}
	}
	grown := j.sharedGrowth()
	// One runaway process is the common case, and spares the slow walk of page tables.
	if largest+min(counted, grown) >= level {
		return true
	}
	var private, mapped uint64
	rollups := proc.ReadRollups(ids)
	for _, id := range ids {
		switch rollup := rollups[id]; {
		case rollup.PrivatePSSBytes != nil && rollup.SharedPSSBytes != nil:
			private, mapped = private+*rollup.PrivatePSSBytes, mapped+*rollup.SharedPSSBytes
		case id.MayRun(): // brood may not read its PSS.
			private += whole[id]
		}
	}
	return private+min(counted, max(grown, mapped)) >= level
}
