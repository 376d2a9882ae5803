package engine

import (
	"slices"
	"strings"
	"time"

	"github.com/brood/brood/internal/event"
	"github.com/brood/brood/internal/model"
)

// Zombie is a member that has ended, and that its parent does not collect.
type Zombie struct {
	Process    event.ID
	ParentPID  int
	ParentName string
}

// collectPatience is how long a parent may take to collect a child that has
// just ended, before it is blamed for it.
const collectPatience = 100 * time.Millisecond

func (p proc) zombiesAmong(members []model.Process) []Zombie {
	pids, err := p.PIDs()
	if err != nil {
		return nil
	}
	var suspects []Zombie
	for i := range members {
		if _, there := slices.BinarySearch(pids, members[i].ID.PID); there && members[i].Ended {
			suspects = append(suspects, Zombie{Process: members[i].ID})
		}
	}
	for waited := time.Duration(0); ; waited += collectPatience / 10 {
		suspects = p.uncollected(suspects)
		if len(suspects) == 0 || waited >= collectPatience {
			break
		}
		time.Sleep(collectPatience / 10)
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
