package agent

import (
	"context"
	"errors"
	"slices"

	"github.com/brood/brood/internal/agent/store"
	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/track/engine"
)

func (x *exchange) decodeStop() (req agentapi.StopRequest, err error) {
	switch err = x.decode(&req); {
	case err != nil:
		return req, err
	case req.Grace < 0 || req.Grace > report.MillisOf(agentapi.MaxGrace):
		return req, refuse(agentapi.BadRequest, "the grace must be from 0 to %s", agentapi.MaxGrace)
	case len(req.Excuse) > maxExcused:
		return req, refuse(agentapi.BadRequest, "too many processes to excuse: the limit is %d", maxExcused)
	}
	return req, checkKeep(req.Keep)
}

func checkKeep(keep []string) error {
	if len(keep) > maxKeepNames {
		return refuse(agentapi.BadRequest, "too many names to keep: the limit is %d", maxKeepNames)
	}
	return nil
}

func (a *agent) handleSettle(x *exchange) error {
	req, err := x.decodeStop()
	if err != nil {
		return err
	}
	_, j, err := a.find(x)
	if err == nil && j != nil {
		err = a.settle(x, j, req, func() error { return nil })
	}
	if err != nil {
		return err
	}
	return x.done()
}

// handleStop is idempotent: for a finished job it answers with the stored report.
func (a *agent) handleStop(x *exchange) error {
	req, err := x.decodeStop()
	if err != nil {
		return err
	}
	listing, j, err := a.find(x)
	if err != nil {
		return err
	}
	x.answer.Header().Set(agentapi.JobHeader, x.listing(listing).Header())
	if listing.Namespace != "" {
		x.answer.Header().Set(agentapi.NamespaceHeader, listing.Namespace)
	}
	if j != nil {
		err = a.settle(x, j, req, func() error {
			return a.withHeavyTurn(x.Context(), x.party, func() error { return a.stopNow(x, j, req.Keep) })
		})
	}
	if err != nil || x.begun {
		return err
	}
	return a.replyStored(x, listing)
}

// stopNow answers only if the report cannot be had from disk.
func (a *agent) stopNow(x *exchange, j *job, keep []string) error {
	unstored := a.finish(j, func(j *job) (*report.Report, error) {
		if a.ctx.Err() != nil { // which may have cut the grace short
			return a.lastLook(j)
		}
		x.answer.Header().Set(agentapi.JustClosedHeader, "true")
		return a.closeTracked(j, keep)
	})
	if unstored.Report == nil {
		return nil
	}
	if unstored.NotStored != "" {
		x.answer.Header().Set(agentapi.NotStoredHeader, unstored.NotStored)
	}
	return x.replyReport(unstored.Report)
}

// settle waits out the caller's grace, and then calls next. If the caller hangs
// up first, the job stays open.
func (a *agent) settle(x *exchange, j *job, req agentapi.StopRequest, next func() error) error {
	for _, pid := range req.Excuse {
		if p, err := a.engine.Lookup(x.Namespace, pid); err == nil {
			_ = j.tracked.Excuse(p.ID.PID) // if the job is closed, so much the better
		}
	}
	for _, other := range a.jobsBeside(j, x.parent) {
		_ = other.Excuse(x.id.PID)
	}

	defer j.stops.begin()()
	grace, cancel := context.WithTimeout(x.Context(), req.Grace.Duration())
	defer cancel()
	defer context.AfterFunc(a.ctx, cancel)()
	defer context.AfterFunc(j.ctx, cancel)()
	if err := errors.Join(j.tracked.Settle(grace, req.Keep), x.Context().Err()); err != nil {
		return err
	}
	return next()
}

// jobsBeside returns a job, and its user's others on the same anchor or on the
// parent of its `job stop`. If two such jobs are stopped at once, the command
// that stops one must not be a leak of the other.
func (a *agent) jobsBeside(j *job, stoppersParent int) []*engine.Job {
	a.mu.Lock()
	var jobs []*job
	for key, other := range a.open {
		if key.Owner == store.KeyOf(j.Job).Owner && (other.anchor.PID == j.anchor.PID || !j.launched && other.anchor.PID == stoppersParent) {
			jobs = append(jobs, other)
		}
	}
	a.mu.Unlock()

	var tracked []*engine.Job
	for _, other := range slices.DeleteFunc(jobs, func(other *job) bool { return !other.ready() }) {
		tracked = append(tracked, other.tracked)
	}
	return tracked
}

// ready waits while the job is being opened or closed, and reports whether it is open.
func (j *job) ready() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return !j.closed()
}
