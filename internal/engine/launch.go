package engine

import "github.com/brood/brood/internal/event"

func (s *sink) Fork(fork event.Fork) {
	if s.ClaimsStranger(fork) {
		fork.Thread = 0 // which no job awaits
	}
	s.Model.Fork(fork)
}

// Begun reports whether the job has a root yet.
func (j *Job) Begun() (begun bool, err error) {
	err = j.doOpen(func() { begun = j.job.Root() != event.ID{} })
	return begun, err
}
