package agent

import (
	"bytes"

	"github.com/brood/brood/internal/report"
)

// export hands a finished job's report to Options.Export. If the report is also going to be a response, for which
// it is renumbered in place, Export gets a copy.
func (a *agent) export(j *job, r *report.Report, isResponse bool) {
	if a.exportReport == nil {
		return
	}
	if isResponse {
		var saved bytes.Buffer
		err := report.WriteJSON(&saved, r)
		if err == nil {
			r, err = report.Read(&saved)
		}
		if err != nil {
			a.logJob(a.log.Error(), j).Err(err).Msg("copy a report for its export")
			return
		}
	}
	a.exportReport(r)
}
