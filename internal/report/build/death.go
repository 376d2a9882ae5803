package build

import (
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
)

var causes = [...]report.Cause{
	model.Fault: report.Fault, model.OOM: report.OOM, model.Limit: report.Limit, model.Killed: report.Killed,
	model.OutOfMemory: report.OutOfMemory,
}

func (b *builder) deaths() (deaths []report.Death) {
	for _, from := range b.Deaths {
		d := report.Death{Process: b.process(from.Process).ID, Cause: causes[from.Cause], Signal: int(from.Signal)}
		if from.Mark != nil {
			d.Mark = *from.Mark
		}
		switch kill := from.Kill; {
		case from.IsHeapFull:
			d.Scope = report.HeapScope
		case kill == nil:
		case from.Cause == model.OOM && kill.CgroupFull:
			d.Scope = report.CgroupScope
		case from.Cause == model.OOM && !kill.Sent:
			d.Scope = report.HostScope
		case from.Cause == model.Killed:
			d.Sender = b.sender(kill.Sender)
		}
		deaths = append(deaths, d)
	}
	return deaths
}

// sender returns nil for one that is out of sight.
func (b *builder) sender(from event.Sender) *report.Sender {
	return ptrIf(from.ID.PID != 0,
		report.Sender{PID: from.ID.PID, Name: from.Name, NamespacePID: from.Nesting.PIDIn(b.Namespace)})
}
