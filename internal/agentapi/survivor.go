package agentapi

// SurvivorList is oldest first.
type SurvivorList struct {
	Survivors []Survivor `json:"survivors"`
	// UnmatchedKeep lists the names that keep no survivor of a finished job. For
	// an open job, the report on its stop tells.
	UnmatchedKeep []string `json:"unmatched_keep,omitempty"`
}

// Survivor is a member of a job that runs now, by lineage.
type Survivor struct {
	// ID is the process's id in the job's report, and Parent is its creator's.
	ID         string `json:"id"`
	PID        int    `json:"pid"`
	StartTicks uint64 `json:"start_ticks"`
	Parent     string `json:"parent,omitempty"`
	// LeakRoot is the id of its topmost leaked ancestor, or its own.
	LeakRoot string `json:"leak_root"`
	// Kept is set if --keep names it or an ancestor.
	Kept bool `json:"kept,omitempty"`
	// InOtherJob is set for a member of an open job that does not enclose this one.
	InOtherJob bool `json:"in_other_job,omitempty"`
	// Marks names every mark that counts it, from the outermost.
	Marks []string `json:"marks,omitempty"`
	// Container is the ID of the job's container that it belongs to. Only the engine may end it.
	Container string `json:"container,omitempty"`
}
