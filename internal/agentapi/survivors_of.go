package agentapi

import (
	"github.com/brood/brood/internal/event"
	"github.com/brood/brood/internal/model"
	"github.com/brood/brood/internal/report/build"
)

// SurvivorsOf names the model's survivors as a report does.
func SurvivorsOf(from []model.Survivor) []Survivor {
	survivors := make([]Survivor, len(from))
	for i, s := range from {
		survivors[i] = Survivor{
			ID: build.ProcessID(s.ID), PID: s.ID.PID, StartTicks: s.ID.StartTicks(),
			LeakRoot: build.ProcessID(s.LeakRoot), Kept: s.Kept, InOtherJob: s.InOtherJob,
		}
		if s.Parent != (event.ID{}) {
			survivors[i].Parent = build.ProcessID(s.Parent)
		}
	}
	return survivors
}
