package build

import (
	"slices"
	"strings"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/linux/socket"
	"github.com/brood/brood/internal/report"
)

// AddHandles adds each running process's listening ports, and whether it can write to one of the job's output
// pipes. pipes holds their link targets in /proc, and is nil if they are unknown. A process that cannot be read is
// left unchanged.
func AddHandles(r *report.Report, pipes []string) {
	var listeners socket.Listeners
	for i := range r.Processes {
		p := &r.Processes[i]
		if p.Exit != nil || p.Now == nil {
			continue
		}
		if p.Now.Ports != nil && (pipes == nil || p.Now.HoldsOutput != nil) {
			continue // They were read with its activity.
		}
		id := process.ID{PID: p.PID, StartTicks: p.StartTicks}
		now, err := process.Read(id, func(dir process.Dir) (now report.Now, _ error) {
			descriptors, err := dir.Descriptors()
			if err != nil {
				return now, err
			}
			if pipes != nil {
				now.HoldsOutput = new(writesTo(dir, descriptors, pipes))
			}
			now.Ports, err = listeners.Ports(dir, descriptors)
			return now, err
		})
		if err == nil {
			p.Now.Ports, p.Now.HoldsOutput = now.Ports, now.HoldsOutput
		}
	}
}

func writesTo(dir process.Dir, descriptors map[int]string, pipes []string) bool {
	for fd, target := range descriptors {
		if slices.Contains(pipes, target) {
			if writable, _ := dir.Writable(fd); writable || strings.HasPrefix(target, "socket:") {
				return true
			}
		}
	}
	return false
}
