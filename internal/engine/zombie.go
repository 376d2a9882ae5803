package engine

import (
	"slices"
	"strings"
	"time"

	"github.com/brood/brood/internal/event"
)

// Zombie is a member that has ended, and that its parent does not collect.
type Zombie struct {
	Process    event.ID
	ParentPID  int
	ParentName string
}

// How long a parent may take to collect a child before it is blamed. brood
// waits for a member to do so, but not for init, which may look only now and then.
const (
	memberPatience   = 100 * time.Millisecond
	outsiderPatience = 2 * time.Second
)

func (p proc) zombiesOf(s *Snapshot) []Zombie {
	pids, err := p.PIDs()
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
	age := func(z Zombie) time.Duration { return time.Duration(now() - endedAt[z.Process]) }
	for {
		suspects = slices.DeleteFunc(p.uncollected(suspects), func(z Zombie) bool {
			return !isMember[z.ParentPID] && age(z) < outsiderPatience
		})
		if !slices.ContainsFunc(suspects, func(z Zombie) bool { return age(z) < memberPatience }) {
			break
		}
		time.Sleep(memberPatience / 10)
	}
	for i, zombie := range suspects {
		if parent, err := p.Stat(zombie.ParentPID); err == nil {
			// What follows a space may be an argument, from a title.
			suspects[i].ParentName, _, _ = strings.Cut(parent.Name, " ")
		}
	}
	return suspects
}

func (p proc) uncollected(suspects []Zombie) []Zombie {
	var left []Zombie
	for _, suspect := range suspects {
		stat, err := p.Stat(suspect.Process.PID)
		// brood collects its own.
		if err == nil && stat.StartTicks == suspect.Process.StartTicks() && stat.Ended() && stat.PPID != p.self {
			left = append(left, Zombie{Process: suspect.Process, ParentPID: stat.PPID})
		}
	}
	return left
}
