package bpf

import (
	"errors"

	"github.com/cilium/ebpf"
)

// maxShares must equal JOBS in c/backlog.h, which explains how jobs share the ring.
const maxShares = 1024

// Share is a job's part of the ring.
type Share struct {
	// number is that under which the programs count the job's unread bytes. Processes that are in no job have the
	// number 0. Without [Options.Host] there are none, so the first job gets that number.
	number uint32
	// launcher is the thread that creates the job's root, or 0.
	launcher uint32
}

// shareAllocator hands out the numbers in rotation. It avoids reusing one soon, because the processes that outlive
// a job keep its number.
type shareAllocator struct {
	zeroTaken bool
	newest    uint32
	// openJobs counts the open jobs that have each number.
	openJobs [maxShares]uint32
}

// allocate gives two open jobs the same number only if none is free.
func (a *shareAllocator) allocate() uint32 {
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

// BeginJob gives a new job its own share of the ring. The share applies to the tracked processes with these PIDs, or
// if there are none, to the next process that the thread creates. Their descendants inherit it. The caller must pass it
// to [Source.EndJob], even after an error.
func (s *Source) BeginJob(pids []int, thread int) (Share, error) {
	share := Share{number: s.shares.allocate()}
	if share.number == 0 {
		return share, nil // Every process has this number by default.
	}
	err := errors.Join(s.objects.NewestJob.Set(share.number), s.objects.RingIsShared.Set(true))
	if len(pids) == 0 {
		share.launcher = uint32(thread)
		return share, errors.Join(err, s.launches().Put(share.launcher, share.number))
	}
	for _, pid := range pids {
		if err == nil {
			err = errors.Join(s.objects.PidToAssign.Set(uint32(pid)), s.objects.run(broodProgAssignJob))
		}
	}
	return share, err
}

// EndJob frees a share for later jobs.
func (s *Source) EndJob(share Share) {
	s.shares.openJobs[share.number]--

	// The entry is left if the job never got a root. One with another number is of the thread's next job.
	var number uint32
	if share.launcher != 0 && s.launches().Lookup(share.launcher, &number) == nil && number == share.number {
		_ = s.launches().Delete(share.launcher) // This fails only if the hook has just taken the entry.
	}
}

func (s *Source) launches() *ebpf.Map { return s.objects.maps[broodMapLaunches] }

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
