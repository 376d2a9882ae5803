package bpf

import "errors"

// maxShares must equal JOBS in c/backlog.h, which explains how jobs share the ring.
const maxShares = 1024

// Share is the number under which the programs count a job's unread bytes in the ring. Processes that are in no job
// have the number 0. Without [Options.Host] there are none, so the first job gets that number.
type Share uint32

// shareAllocator hands out the numbers in rotation. It avoids reusing one soon, because the processes that outlive
// a job keep its number.
type shareAllocator struct {
	zeroTaken bool
	newest    Share
	// openJobs counts the open jobs that have each number.
	openJobs [maxShares]uint32
}

// allocate gives two open jobs the same number only if none is free.
func (a *shareAllocator) allocate() Share {
	if a.zeroTaken {
		for range maxShares {
			a.newest = a.newest%(maxShares-1) + 1
			if a.openJobs[a.newest] == 0 {
				break
			}
		}
	}
	a.zeroTaken = true
	a.openJobs[a.newest]++
	return a.newest
}

// BeginJob gives a new job its own share of the ring. The share applies to the tracked processes with these PIDs, to
// the tree that [Source.Expect] starts next, and to all that they create. The caller must pass it to [Source.EndJob],
// even after an error.
func (s *Source) BeginJob(pids []int) (Share, error) {
	share := s.shares.allocate()
	if share == 0 {
		return 0, nil // Every process has this number by default.
	}
	err := errors.Join(s.objects.NewestJob.Set(share), s.objects.RingIsShared.Set(true))
	for _, pid := range pids {
		if err == nil {
			err = errors.Join(s.objects.PidToAssign.Set(uint32(pid)), s.objects.run(broodProgAssignJob))
		}
	}
	return share, err
}

// EndJob frees a share for later jobs.
func (s *Source) EndJob(share Share) { s.shares.openJobs[share]-- }

// backlogs is the programs' count of unread bytes in the ring, by share.
type backlogs [maxShares]uint32

// lowerBacklogs subtracts what has been read from the programs' counts. It overwrites what the hooks add in the
// meantime. That is harmless: it lets a job use only a part of the room that is left.
func (s *Source) lowerBacklogs() error {
	if err := s.objects.Backlogs.Get(s.backlogs[:]); err != nil {
		return err
	}
	s.backlogs.scaleTo(uint64(s.ring.AvailableBytes()))
	return s.objects.Backlogs.Set(s.backlogs[:])
}

// scaleTo lowers all counts in proportion, so that they add up to at most unread. An exact subtraction is not
// possible, since records do not name their job. Scaling at least keeps the busiest job the busiest.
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
