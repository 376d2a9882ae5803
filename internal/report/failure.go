package report

// Failure says where the failure of a job began. The process's entries in the deaths and the limits have the cause.
type Failure struct {
	Process string `json:"process"`
	// Mark is the test in which it began. It is empty for none, or if that is unknown.
	Mark string `json:"mark,omitempty"`
}
