package agent

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/brood/brood/internal/agent/store"
	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/linux/wait"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/track/engine"
)

func (a *agent) handleShow(req *request) error {
	params, err := req.decodeShow()
	if err != nil {
		return err
	}
	listing, j, err := a.find(req)
	if err != nil {
		return err
	}
	if j != nil {
		err = a.showOpen(req, j, params)
		// If the job was closed meanwhile, its stored report is sent instead.
		if !errors.Is(err, engine.ErrClosed) || j.isOpen() {
			return err
		}
	}
	return a.replyStored(req, listing)
}

// showParams is the query of a request for a report. A nil duration was not given.
type showParams struct {
	isBrief       bool
	watch, within *time.Duration
}

func (req *request) decodeShow() (params showParams, err error) {
	params.isBrief = req.URL.Query().Get("brief") == "true"
	if params.watch, err = req.duration("watch_ms", agentapi.MaxWatch); err == nil {
		params.within, err = req.duration("within_ms", agentapi.MaxWithin)
	}
	return params, err
}

func (req *request) duration(name string, limit time.Duration) (*time.Duration, error) {
	if !req.URL.Query().Has(name) {
		return nil, nil
	}
	millis, err := strconv.ParseInt(req.URL.Query().Get(name), 10, 64)
	if err != nil || millis < 0 || millis > limit.Milliseconds() {
		return nil, refuse(agentapi.BadRequest, "%s must be a whole number from 0 to %d", name, limit.Milliseconds())
	}
	return new(time.Duration(millis) * time.Millisecond), nil
}

func (a *agent) showOpen(req *request, j *job, params showParams) (err error) {
	ctx, cancel := context.WithTimeout(req.Context(), *cmp.Or(params.within, new(agentapi.MaxWithin)))
	defer cancel()
	defer context.AfterFunc(a.ctx, cancel)()
	// Watching is no heavy task, so many jobs of one tenant can time out together.
	var since *wait.Baseline
	if params.watch != nil {
		if since, err = j.tracked.Watch(ctx, *params.watch); err != nil {
			return err
		}
	}
	return a.runHeavy(req.Context(), req.tenant, func() error {
		r, err := a.reportOpen(ctx, j, params, since)
		if err != nil {
			return err
		}
		return req.replyReport(r)
	})
}

func (a *agent) reportOpen(
	ctx context.Context, j *job, params showParams, since *wait.Baseline,
) (*report.Report, error) {
	switch {
	case params.watch != nil:
		look, err := j.tracked.LookSince(ctx, since, j.lookOptions())
		if err != nil {
			return nil, err
		}
		return a.reportLook(j, look, false), nil
	case params.isBrief:
		snapshot, err := j.tracked.BriefSnapshot()
		if err != nil {
			return nil, err
		}
		return a.briefReport(j, snapshot), nil
	}
	snapshot, err := j.tracked.Snapshot()
	if err != nil {
		return nil, err
	}
	return a.report(ctx, j, snapshot, false), nil
}

func (a *agent) replyStored(req *request, listing agentapi.Job) error {
	stored, err := a.store.Read(store.KeyOf(listing))
	if err != nil {
		return refuse(agentapi.Storage, "job %s: %v", listing.ID, err)
	}
	defer stored.Close()
	// Reports are stored with the agent's PIDs, start times and UIDs, which a caller in other namespaces cannot use.
	if !req.IsOwn() {
		return a.runHeavy(req.Context(), req.tenant, func() error {
			r, err := report.Read(stored)
			if err != nil {
				return refuse(agentapi.Storage, "job %s: %v", listing.ID, err)
			}
			return req.replyReport(r)
		})
	}
	req.writeHeader(http.StatusOK, jsonType)
	_, err = io.Copy(req, stored)
	return err
}

func (a *agent) handleSurvivors(req *request) error {
	keep := req.URL.Query()["keep"]
	if err := checkKeep(keep); err != nil {
		return err
	}
	listing, j, err := a.find(req)
	if err != nil {
		return err
	}
	a.mu.Lock()
	tracked := a.withSurvivors[store.KeyOf(listing)]
	a.mu.Unlock()
	if j != nil {
		tracked = j.tracked
	}
	if tracked == nil && (listing.StartedAt == nil || listing.StartedAt.Before(a.status.StartedAt)) {
		return refuse(agentapi.Conflict,
			"job %s is older than this agent, which therefore does not know what it left", listing.ID)
	}
	return a.runHeavy(req.Context(), req.tenant, func() error {
		list, err := req.listSurvivors(tracked, keep, j == nil)
		if err != nil {
			return err
		}
		return req.reply(http.StatusOK, list)
	})
}

// listSurvivors lists a job's survivors. tracked is nil for a finished job that left nothing running.
func (v viewer) listSurvivors(tracked *engine.Job, keep []string, finished bool) (agentapi.SurvivorList, error) {
	if tracked == nil {
		return agentapi.SurvivorList{Survivors: []agentapi.Survivor{}, UnmatchedKeep: keep}, nil
	}
	found, err := tracked.Survivors(keep)
	list := agentapi.SurvivorList{Survivors: build.Survivors(found, v.Numbering)}
	if err == nil && finished {
		list.UnmatchedKeep, err = tracked.UnmatchedKeep(keep)
	}
	return list, err
}
