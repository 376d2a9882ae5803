package agentapi

// Survivor is a member of a job that runs now, by lineage.
type Survivor struct {
	// ID is the process's id in the job's report, and Parent is its creator's.
	ID         string `json:"id"`
	PID        int    `json:"pid"`
	StartTicks uint64 `json:"start_ticks"`
	Parent     string `json:"parent,omitempty"`
	// LeakRoot is the id of its topmost leaked ancestor, or its own.
	LeakRoot string `json:"leak_root"`
	// Adopted is set for a process that ran before the job began.
	Adopted bool `json:"adopted,omitempty"`
	// Kept is set if --keep names it or an ancestor.
	Kept bool `json:"kept,omitempty"`
	// InOtherJob is set for a member of an open job that does not enclose this one.
	InOtherJob bool `json:"in_other_job,omitempty"`
}
