package agent

import (
	"context"
	"errors"

	"github.com/brood/brood/internal/agent/store"
	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/track/engine"
)

func (req *request) decodeStop() (params agentapi.StopRequest, err error) {
	err = req.decode(&params)
	switch {
	case err != nil:
		return params, err
	case params.Grace < 0 || params.Grace > report.MillisOf(agentapi.MaxGrace):
		return params, refuse(agentapi.BadRequest, "the grace must be from 0 to %s", agentapi.MaxGrace)
	case len(params.Excuse) > maxExcused:
		return params, refuse(agentapi.BadRequest, "too many processes to excuse: the limit is %d", maxExcused)
	}
	return params, checkKeep(params.Keep)
}

func checkKeep(keep []string) error {
	if len(keep) > maxKeepNames {
		return refuse(agentapi.BadRequest, "too many names to keep: the limit is %d", maxKeepNames)
	}
	return nil
}

func (a *agent) handleSettle(req *request) error {
	params, err := req.decodeStop()
	if err != nil {
		return err
	}
	_, j, err := a.find(req)
	if err == nil && j != nil {
		err = a.afterGrace(req, j, params, func() error { return nil })
	}
	if err != nil {
		return err
	}
	return req.replyEmpty()
}

// handleStop is idempotent: for a finished job it responds with the stored report.
func (a *agent) handleStop(req *request) error {
	params, err := req.decodeStop()
	if err != nil {
		return err
	}
	listing, j, err := a.find(req)
	if err != nil {
		return err
	}
	req.response.Header().Set(agentapi.JobHeader, req.listing(listing).Header())
	if listing.Namespace != "" {
		req.response.Header().Set(agentapi.NamespaceHeader, listing.Namespace)
	}
	if j != nil {
		err = a.afterGrace(req, j, params, func() error {
			return a.runHeavy(req.Context(), req.tenant, func() error { return a.stopNow(req, j, params.Keep) })
		})
	}
	if err != nil || req.responded {
		return err
	}
	return a.replyStored(req, listing)
}

// stopNow closes the job. It responds only if the report is not on disk, and otherwise leaves that to its caller.
func (a *agent) stopNow(req *request, j *job, keep []string) error {
	unstored := a.finish(j, func(j *job) (*report.Report, error) {
		if a.ctx.Err() != nil { // The agent is stopping, which may have cut the grace short.
			return a.reportUnstopped(j)
		}
		req.response.Header().Set(agentapi.JustClosedHeader, "true")
		return a.closeTracked(j, keep)
	})
	if unstored.Report == nil {
		return nil
	}
	if unstored.NotStored != "" {
		req.response.Header().Set(agentapi.NotStoredHeader, unstored.NotStored)
	}
	return req.replyReport(unstored.Report)
}

// afterGrace calls next once no member of the job would be a leak, or the caller's grace is over.
// If the caller hangs up first, next is not called and the job stays open.
func (a *agent) afterGrace(req *request, j *job, params agentapi.StopRequest, next func() error) error {
	for _, pid := range params.Excuse {
		if p, err := a.engine.Lookup(req.Namespace, pid); err == nil {
			_ = j.tracked.Excuse(p.ID.PID) // If the job is closed already, nothing needs excusing.
		}
	}
	for _, other := range a.siblingJobs(j, req.parentPID) {
		_ = other.Excuse(req.id.PID)
	}

	defer j.stops.begin()()
	grace, cancel := context.WithTimeout(req.Context(), params.Grace.Duration())
	defer cancel()
	defer context.AfterFunc(a.ctx, cancel)()
	defer context.AfterFunc(j.ctx, cancel)()
	if err := errors.Join(j.tracked.AwaitNoLeaks(grace, params.Keep), req.Context().Err()); err != nil {
		return err
	}
	return next()
}

// siblingJobs returns j, and those open jobs of its owner whose anchor is j's anchor or the parent of the
// `job stop` command. That command may be a member of all of them. If two are stopped at once, the
// command that stops one must not be reported as a leak of the other.
func (a *agent) siblingJobs(j *job, callerParentPID int) []*engine.Job {
	a.mu.Lock()
	var jobs []*job
	for key, other := range a.open {
		related := other.anchor.PID == j.anchor.PID || !j.launched && other.anchor.PID == callerParentPID
		if related && key.Owner == store.KeyOf(j.Job).Owner {
			jobs = append(jobs, other)
		}
	}
	a.mu.Unlock()

	var tracked []*engine.Job
	for _, other := range jobs {
		if other.isOpen() {
			tracked = append(tracked, other.tracked)
		}
	}
	return tracked
}
