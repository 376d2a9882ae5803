package reporttest

import "github.com/brood/brood/internal/report"

// addCauses gives a troubled report a chain, a failure and refusals, with one name for all their texts. No real job has
// both a chain and a failure, but a file can.
func addCauses(r *report.Report, name string) {
	holder := report.Sender{PID: 77, Name: name}
	port := report.Wait{On: report.OnConnection, Detail: name, PIDs: []int{r.Processes[8].PID}, Mark: name + "2"}
	lock := report.Wait{On: report.OnLock, Detail: name, PIDs: []int{holder.PID}, Outsiders: []report.Sender{holder}}
	r.Stuck = []report.Chain{{Verdict: report.ChainStuck, Mark: name, Links: []report.Link{
		{Process: "p7", State: report.StateWaiting, Wait: &port}, {Process: "p8", State: report.StateWaiting, Wait: &lock},
	}}}
	r.Limits = []report.Refusal{
		{Resource: report.DiskResource, Process: "p5", Count: 1, Detail: name},
		{Resource: report.FilesResource, Process: "p7", Mark: &name, Count: 1, UsedMost: &report.Use{Mark: name, Amount: 9}},
	}
	r.Failure = &report.Failure{Process: "p0", After: "p5", Mark: name, Limit: new(0)}
}
