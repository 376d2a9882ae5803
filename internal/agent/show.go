package agent

import (
	"errors"
	"io"
	"net/http"

	"github.com/brood/brood/internal/agent/store"
	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/event"
)

func (a *agent) handleShow(x *exchange) error {
	listing, j, err := a.find(x)
	if err != nil {
		return err
	}
	if j != nil {
		err = a.withHeavyTurn(x.Context(), x.party, func() error {
			take, describe := j.tracked.Snapshot, a.report
			if x.URL.Query().Get("brief") == "true" {
				take, describe = j.tracked.Brief, a.briefReport
			}
			snapshot, err := take()
			if err != nil {
				return err
			}
			return x.replyReport(describe(j, snapshot, false))
		})
		if !errors.Is(err, engine.ErrClosed) || j.ready() {
			return err
		}
	}
	return a.replyStored(x, listing)
}

func (a *agent) replyStored(x *exchange, listing agentapi.Job) error {
	stored, err := a.store.Read(store.KeyOf(listing))
	if err != nil {
		return refuse(agentapi.Storage, "job %s: %v", listing.ID, err)
	}
	defer stored.Close()
	// It is stored in the agent's numbers, by which the host's root reads it.
	if !x.IsOwn() {
		return a.withHeavyTurn(x.Context(), x.party, func() error {
			r, err := report.Read(stored)
			if err != nil {
				return refuse(agentapi.Storage, "job %s: %v", listing.ID, err)
			}
			return x.replyReport(r)
		})
	}
	x.begin(http.StatusOK, jsonType)
	_, err = io.Copy(x, stored)
	return err
}

func (a *agent) handleSurvivors(x *exchange) error {
	keep := x.URL.Query()["keep"]
	if err := checkKeep(keep); err != nil {
		return err
	}
	listing, j, err := a.find(x)
	if err != nil {
		return err
	}
	a.mu.Lock()
	tracked := a.leaky[store.KeyOf(listing)]
	a.mu.Unlock()
	if j != nil {
		tracked = j.tracked
	}
	if tracked == nil && (listing.StartedAt == nil || listing.StartedAt.Before(a.status.StartedAt)) {
		return refuse(agentapi.Conflict, "job %s is older than this agent, which therefore does not know what it left", listing.ID)
	}
	return a.withHeavyTurn(x.Context(), x.party, func() error {
		list, err := x.listSurvivors(tracked, keep, j == nil)
		if err != nil {
			return err
		}
		return x.reply(http.StatusOK, list)
	})
}

// listSurvivors takes a nil job for a finished one that has left nothing.
func (v viewer) listSurvivors(tracked *engine.Job, keep []string, finished bool) (agentapi.SurvivorList, error) {
	list := agentapi.SurvivorList{Survivors: []agentapi.Survivor{}}
	if tracked == nil {
		list.UnmatchedKeep = keep
		return list, nil
	}
	survivors, err := tracked.Survivors(keep)
	for _, s := range survivors {
		id := v.ID(s.ID, s.Nesting)
		entry := agentapi.Survivor{
			ID: id.String(), PID: id.PID, StartTicks: process.IDOf(id).StartTicks, Container: s.Container,
			LeakRoot: v.ID(s.LeakRoot, s.RootNesting).String(), Kept: s.Kept, InOtherJob: s.InOtherJob, Marks: s.Marks,
		}
		if s.Parent != (event.ID{}) {
			entry.Parent = v.ID(s.Parent, s.ParentNesting).String()
		}
		list.Survivors = append(list.Survivors, entry)
	}
	if err == nil && finished {
		list.UnmatchedKeep, err = tracked.UnmatchedKeep(keep)
	}
	return list, err
}
