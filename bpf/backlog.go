package bpf

import "errors"

// maxShares is JOBS in c/backlog.h, which says what a share of the ring is.
const maxShares = 1024

// Share is the number under which the kernel counts a job's bytes in the ring.
// Processes of no job have the number 0, and so has the first job without Options.Host.
type Share uint32

// shares hands out the numbers in turn, because the processes that outlive a
// job keep its number.
type shares struct {
	// begun says that number 0 is taken.
	begun    bool
	newest   Share
	openJobs [maxShares]uint32
}

// take gives two open jobs the same number only if there is no other.
func (s *shares) take() Share {
	if s.begun {
		for range maxShares {
			if s.newest = s.newest%(maxShares-1) + 1; s.openJobs[s.newest] == 0 {
				break
			}
		}
	}
	s.begun = true
	s.openJobs[s.newest]++
	return s.newest
}

// BeginJob gives a new job a share of the ring of its own. It covers the tree that
// [Source.Expect] starts next, the tracked processes with these PIDs, and all that they create.
// The caller passes the share to [Source.EndJob], also after an error.
func (s *Source) BeginJob(pids []int) (Share, error) {
	share := s.shares.take()
	if share == 0 {
		return 0, nil // Every entry starts with this number.
	}
	err := errors.Join(s.objects.NewestJob.Set(share), s.objects.RingIsShared.Set(true))
	for _, pid := range pids {
		if err == nil {
			err = errors.Join(s.objects.EnrolledPid.Set(uint32(pid)), s.objects.run(broodProgEnrol))
		}
	}
	return share, err
}

// EndJob lets a later job have the share.
func (s *Source) EndJob(share Share) { s.shares.openJobs[share]-- }

// backlogs is the kernel's count of the bytes in the ring, by share.
type backlogs [maxShares]uint32

// lowerBacklogs takes what has been read off the kernel's counts. What the hooks add
// meanwhile is forgotten, which lets a job take only a part of the room that is left.
func (s *Source) lowerBacklogs() error {
	if err := s.objects.Backlogs.Get(s.backlogs[:]); err != nil {
		return err
	}
	s.backlogs.scaleTo(uint64(s.ring.AvailableBytes()))
	return s.objects.Backlogs.Set(s.backlogs[:])
}

// scaleTo lowers all counts in proportion, so that they add up to at most unread.
// Records do not name their job, and the busiest stays the busiest this way.
func (b *backlogs) scaleTo(unread uint64) {
	var total uint64
	for _, bytes := range b {
		total += uint64(bytes)
	}
	for job, bytes := range b {
		if bytes > 0 && total > unread {
			b[job] = uint32(uint64(bytes) * unread / total)
		}
	}
}
