package engine

import (
	"slices"
	"time"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/procfs"
)

// Zombie is a member that has ended, and that its parent does not collect.
type Zombie struct {
	Process    event.ID
	ParentPID  int
	ParentName string
	// ParentNesting is nil also if the parent is not tracked.
	ParentNesting *event.Nesting
}

// How long a parent may take to collect a child before it is blamed. brood
// waits for a member to do so, but not for init, which may look only now and then.
const (
	memberPatience   = 100 * time.Millisecond
	outsiderPatience = 2 * time.Second
)

func (e *Engine) zombiesOf(s *Snapshot) []Zombie {
	pids, err := procfs.Default().PIDs()
	if err != nil {
		return nil
	}
	var suspects []Zombie
	isMember := map[int]bool{}
	endedAt := map[event.ID]event.Time{}
	for i := range s.Processes {
		member := &s.Processes[i]
		if !member.Ended {
			isMember[member.ID.PID] = true
		} else if _, there := slices.BinarySearch(pids, member.ID.PID); there {
			suspects, endedAt[member.ID] = append(suspects, Zombie{Process: member.ID}), member.Exit.At
		}
	}
	age := func(z Zombie) time.Duration { return time.Duration(process.Now() - endedAt[z.Process]) }
	for {
		suspects = slices.DeleteFunc(e.uncollected(suspects), func(z Zombie) bool {
			return !isMember[z.ParentPID] && age(z) < outsiderPatience
		})
		if !slices.ContainsFunc(suspects, func(z Zombie) bool { return age(z) < memberPatience }) {
			break
		}
		time.Sleep(memberPatience / 10)
	}
	for i, zombie := range suspects {
		parent, _ := process.ReadPID(zombie.ParentPID, program.ReadDir) // One that cannot be read has no name.
		tracked, _ := e.Lookup(event.ID{}, zombie.ParentPID)
		suspects[i].ParentName, suspects[i].ParentNesting = parent.Name, tracked.Nesting
	}
	return suspects
}

func (e *Engine) uncollected(suspects []Zombie) []Zombie {
	var left []Zombie
	for _, suspect := range suspects {
		// brood collects its own children.
		if state, stat := process.IDOf(suspect.Process).Look(); state == process.Gone && stat != nil && stat.PPID != e.self.PID {
			left = append(left, Zombie{Process: suspect.Process, ParentPID: stat.PPID})
		}
	}
	return left
}
