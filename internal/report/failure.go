package report

import "cmp"

// Failure says where the failure of a job began. The deaths and the limits have the cause, if brood saw one.
type Failure struct {
	// Process is as far down from the command as the failure is known to lead.
	Process string `json:"process"`
	// Outlived means that the process is a worker that went on after its test had failed.
	Outlived bool `json:"outlived,omitempty"`
	// After is a descendant that failed just before. It is the likely origin, but the job may have recovered from it.
	After string `json:"after,omitempty"`
	// Mark is the test or step in which the failure began. It is empty for none, or if that is unknown.
	Mark string `json:"mark,omitempty"`
	// Limit is the position in the report's limits of what [Failure.Last] was refused just before it failed.
	Limit *int `json:"limit,omitempty"`
}

// Last returns the process at which the trail ends: After, or else Process.
func (f *Failure) Last() string { return cmp.Or(f.After, f.Process) }

// HasFailed reports whether a process is known to have ended of a signal, or with a code other than 0.
func (p *Process) HasFailed() bool {
	return p.Exit != nil && (p.Exit.Signal != nil || p.Exit.Code != nil && *p.Exit.Code != 0)
}
