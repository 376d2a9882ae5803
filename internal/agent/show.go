package agent

import (
	"errors"
	"io"
	"net/http"

	"github.com/brood/brood/internal/agent/store"
	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/track/engine"
)

func (a *agent) handleShow(req *request) error {
	listing, j, err := a.find(req)
	if err != nil {
		return err
	}
	if j != nil {
		err = a.runHeavy(req.Context(), req.tenant, func() error {
			takeSnapshot, makeReport := j.tracked.Snapshot, a.report
			if req.URL.Query().Get("brief") == "true" {
				takeSnapshot, makeReport = j.tracked.BriefSnapshot, a.briefReport
			}
			snapshot, err := takeSnapshot()
			if err != nil {
				return err
			}
			return req.replyReport(makeReport(j, snapshot, false))
		})
		// If the job was closed meanwhile, its stored report is sent instead.
		if !errors.Is(err, engine.ErrClosed) || j.isOpen() {
			return err
		}
	}
	return a.replyStored(req, listing)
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
