package build

import (
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/track/model"
)

var causes = [...]report.Cause{
	model.Fault: report.Fault, model.OOM: report.OOM, model.Limit: report.Limit, model.Killed: report.Killed,
}

func (b *builder) deaths() (deaths []report.Death) {
	for _, from := range b.Deaths {
		d := report.Death{Process: b.process(from.Process).ID, Cause: causes[from.Cause]}
		if from.Mark != nil {
			d.Mark = *from.Mark
		}
		switch kill := from.Kill; {
		case kill == nil:
		case from.Cause == model.OOM && kill.CgroupFull:
			d.Scope = report.CgroupScope
		case from.Cause == model.OOM && !kill.Sent:
			d.Scope = report.HostScope
		case from.Cause == model.Killed && kill.Sender.ID.PID != 0:
			d.Sender = &report.Sender{PID: kill.Sender.ID.PID, Name: kill.Sender.Name}
			d.Sender.NamespacePID = kill.Sender.Nesting.PIDIn(b.Namespace)
		}
		deaths = append(deaths, d)
	}
	return deaths
}
