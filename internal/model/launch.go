package model

import "github.com/brood/brood/internal/event"

// ClaimsStranger reports whether a job awaits this fork although the child is
// not its owner's. That happens when the launching thread has ended, and its ID
// has passed to another user. Root may launch as anyone.
func (m *Model) ClaimsStranger(e event.Fork) bool {
	job := m.launches[e.Thread]
	return job != nil && job.Owner != 0 && job.Owner != e.UID
}
