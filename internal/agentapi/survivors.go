package agentapi

// SurvivorList lists a job's survivors, oldest first.
type SurvivorList struct {
	Survivors []Survivor `json:"survivors"`
	// UnmatchedKeep lists the --keep names that match no survivor. It is set only for
	// a finished job, since an open job's final report will warn of them.
	UnmatchedKeep []string `json:"unmatched_keep,omitempty"`
}

// Survivor is a process that began in a job and still runs.
type Survivor struct {
	// ID is the process's ID in the job's report. Parent is the ID of its creator.
	ID         string `json:"id"`
	PID        int    `json:"pid"`
	StartTicks uint64 `json:"start_ticks"`
	Parent     string `json:"parent,omitempty"`
	// LeakRoot is the ID of its topmost leaked ancestor, or its own.
	LeakRoot string `json:"leak_root"`
	// Kept is set if --keep names it or an ancestor.
	Kept bool `json:"kept,omitempty"`
	// InOtherJob is set for a member of an open job that does not enclose this one.
	InOtherJob bool `json:"in_other_job,omitempty"`
	// Marks names every mark that includes the process, outermost first.
	Marks []string `json:"marks,omitempty"`
	// Container is the ID of the job's container that it belongs to. Only Docker may end such a process.
	Container string `json:"container,omitempty"`
}
