package report

// Chain says who waits for whom, from a running test to the process that waits for no other.
type Chain struct {
	// Mark is the test that cannot go on. It is empty if none was open.
	Mark string `json:"mark,omitempty"`
	// Since is when that test began, or else when the job last made progress.
	Since Millis `json:"since_ms"`
	// Links begins with the test's worker. Each waits for the next.
	Links []Link `json:"links"`
	// Deadlock says that the last link waits for an earlier one.
	Deadlock bool `json:"deadlock,omitempty"`
}

// Link is one process of a chain.
type Link struct {
	Process string `json:"process"`
	State   State  `json:"state,omitempty"`
	// Wait is the one of its waits that matters. It is nil if the process does not wait, or if that is unknown.
	Wait *Wait `json:"wait"`
}
