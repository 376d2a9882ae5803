package build

import (
	"cmp"
	"path"
	"slices"

	"github.com/brood/brood/internal/classify/handoff"
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
)

var causes = [...]report.Cause{model.Fault: report.Fault, model.OOM: report.OOM, model.Limit: report.Limit, model.Killed: report.Killed}

func (b *builder) deaths() (deaths []report.Death) {
	for _, from := range b.Deaths {
		d := report.Death{Process: b.process(from.Process).ID, Cause: causes[from.Cause], Mark: *cmp.Or(from.Mark, new(string))}
		switch kill := from.Kill; {
		case kill == nil:
		case from.Cause == model.OOM && kill.CgroupFull:
			d.Scope = report.CgroupScope
		case from.Cause == model.OOM && !kill.Sent:
			d.Scope = report.HostScope
		case from.Cause == model.Killed && kill.Sender.ID.PID != 0:
			d.Sender = &report.Sender{PID: kill.Sender.ID.PID, Name: kill.Sender.Name, NamespacePID: kill.Sender.Nesting.PIDIn(b.Namespace)}
		}
		deaths = append(deaths, d)
	}
	return deaths
}

// mostServersNamed bounds the warnings of a job that leaks many servers.
const mostServersNamed = 5

// WarnOfServers tells of the leaks whose end others than the job would feel. It is for before
// --kill-leaks, and returns the warnings that it has added.
func WarnOfServers(r *report.Report) []string {
	var members, leaked []event.ID
	for i := range r.Processes {
		p := &r.Processes[i]
		if id, err := event.ParseID(p.ID); err == nil && p.Exit == nil {
			if members = append(members, id); p.Leaked && p.Container == "" {
				leaked = append(leaked, id)
			}
		}
	}
	if len(leaked) == 0 {
		return nil
	}
	inUse, index, before := leak.ServingOutsiders(leaked, members), r.Index(), len(r.Warnings)
	for _, id := range leaked {
		p := index.Process(id.String())
		keep := cmp.Or(p.Script, path.Base(cmp.Or(p.Executable, p.Name)))
		switch {
		case len(r.Warnings)-before == mostServersNamed:
		case slices.Contains(inUse, id):
			warn(r, "--kill-leaks ends %s, to which a client outside the job is connected; --keep %s would spare it", p.TitleWithPID(), keep)
		case handoff.ServerName(p.Names()) != "":
			warn(r, "--kill-leaks ends %s, a daemon that clients outside the job may use too; --keep %s would spare it", p.TitleWithPID(), keep)
		}
	}
	return r.Warnings[before:]
}
