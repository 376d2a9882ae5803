package engine

import (
	"slices"
	"time"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/procfs"
)

// Zombie is a member that has ended, and that its parent has not reaped.
type Zombie struct {
	Process    event.ID
	ParentPID  int
	ParentName string
	// ParentNesting is nil if the parent is in brood's PID namespace, or is not tracked.
	ParentNesting *event.Nesting
}

// These are how long a parent may take to reap a child before the child is reported as a zombie. brood waits that
// long for a parent in the job. It does not wait for an outside parent such as init, which may reap only now and
// then.
const (
	memberReapTimeout   = 100 * time.Millisecond
	outsiderReapTimeout = 2 * time.Second
)

// zombiesOf returns the zombies among the members of a closed job. It may wait for up to memberReapTimeout.
func (e *Engine) zombiesOf(s *Snapshot) []Zombie {
	pids, err := procfs.Default().PIDs()
	if err != nil {
		return nil
	}
	var candidates []Zombie
	isMember := map[int]bool{}
	endedAt := map[event.ID]event.Time{}
	for i := range s.Processes {
		member := &s.Processes[i]
		if !member.Ended {
			isMember[member.ID.PID] = true
		} else if _, listed := slices.BinarySearch(pids, member.ID.PID); listed {
			candidates = append(candidates, Zombie{Process: member.ID})
			endedAt[member.ID] = member.Exit.At
		}
	}
	age := func(z Zombie) time.Duration { return time.Duration(process.Now() - endedAt[z.Process]) }
	for {
		candidates = slices.DeleteFunc(e.unreaped(candidates), func(z Zombie) bool {
			return !isMember[z.ParentPID] && age(z) < outsiderReapTimeout
		})
		if !slices.ContainsFunc(candidates, func(z Zombie) bool { return age(z) < memberReapTimeout }) {
			break
		}
		time.Sleep(memberReapTimeout / 10)
	}
	for i, zombie := range candidates {
		parent, _ := process.ReadPID(zombie.ParentPID, program.ReadDir) // If this fails, the name stays empty.
		tracked, _ := e.Lookup(event.ID{}, zombie.ParentPID)
		candidates[i].ParentName = parent.Name
		candidates[i].ParentNesting = tracked.Nesting
	}
	return candidates
}

// unreaped returns the candidates that are still zombies, with their current parents. It leaves out brood's own
// children, which brood will reap.
func (e *Engine) unreaped(candidates []Zombie) []Zombie {
	var left []Zombie
	for _, candidate := range candidates {
		state, stat := process.IDFromEvent(candidate.Process).State()
		if state == process.Gone && stat != nil && stat.PPID != e.self.PID {
			left = append(left, Zombie{Process: candidate.Process, ParentPID: stat.PPID})
		}
	}
	return left
}
