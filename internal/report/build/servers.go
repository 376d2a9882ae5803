package build

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/classify/handoff"
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
)

// maxServerWarnings bounds the warnings of a job that leaks many servers.
const maxServerWarnings = 5

// WarnAboutServers warns about leaked servers that clients outside the job may be using. It is called before
// --kill-leaks terminates them, and returns the warnings that it has added.
func WarnAboutServers(r *report.Report) []string {
	before := len(r.Warnings)
	for _, warning := range serverWarnings(r, "--kill-leaks", func(p *report.Process) bool { return p.Leaked }) {
		warn(r, "%s", warning)
	}
	return r.Warnings[before:]
}

// ServersOfStop returns the same warnings for an open job that a guard is about to terminate.
func ServersOfStop(r *report.Report, cause report.StopCause, survivors []agentapi.Survivor) []string {
	flag := "--timeout"
	if cause == report.StoppedByMemory {
		flag = "--stop-at"
	}
	ended := map[string]bool{r.Job.Root: true}
	for _, s := range survivors {
		ended[s.ID] = ended[s.ID] || !s.Kept
	}
	return serverWarnings(r, flag, func(p *report.Process) bool { return ended[p.ID] })
}

func serverWarnings(r *report.Report, flag string, isEnded func(*report.Process) bool) (warnings []string) {
	var members, ended []process.ID
	byID := map[process.ID]*report.Process{}
	for i := range r.Processes {
		p := &r.Processes[i]
		if p.Exit == nil {
			id := process.ID{PID: p.PID, StartTicks: p.StartTicks}
			byID[id] = p
			members = append(members, id)
			if isEnded(p) && p.Container == "" {
				ended = append(ended, id)
			}
		}
	}
	if len(ended) == 0 {
		return nil
	}
	inUse := leak.ServingOutsiders(ended, members)
	for _, id := range ended {
		p := byID[id]
		var why string
		switch {
		case len(warnings) == maxServerWarnings:
			return warnings
		case slices.Contains(inUse, id):
			why = "to which a client outside the job is connected"
		case handoff.ServerName(p.Names()) != "":
			why = "a daemon that clients outside the job may use too"
		default:
			continue
		}
		warning := fmt.Sprintf("%s ends %s, %s", flag, p.TitleWithPID(), why)
		if p.Leaked || p.ID != r.Job.Root { // A guard ends the command even if it is kept.
			warning += fmt.Sprintf("; --keep %s would spare it", cmp.Or(p.Script, path.Base(cmp.Or(p.Executable, p.Name))))
		}
		warnings = append(warnings, warning)
	}
	return warnings
}
