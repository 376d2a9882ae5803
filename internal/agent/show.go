package agent

import (
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/brood/brood/internal/agent/store"
	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/engine"
	"github.com/brood/brood/internal/event"
	"github.com/brood/brood/internal/proc"
)

// find returns the listing of the job that a request names, and the job itself
// if it is open.
func (a *agent) find(x *exchange) (agentapi.Job, *job, error) {
	id, serial, err := agentapi.SplitName(x.PathValue("id"))
	if err != nil {
		return agentapi.Job{}, nil, refuse(agentapi.BadRequest, "%v", err)
	}
	users, err := a.usersMeant(x)
	if err != nil {
		return agentapi.Job{}, nil, err
	}
	var found []agentapi.Job
	for _, uid := range users {
		if listing, ok := a.store.Find(store.Key{UID: uid, ID: id, Serial: serial}); ok {
			found = append(found, listing)
		}
	}
	switch {
	case len(found) == 0:
		return agentapi.Job{}, nil, refuse(agentapi.NotFound, "no such job: %s was not found; see `brood job list`", x.PathValue("id"))
	case len(found) > 1 && found[0].UID != x.uid:
		return agentapi.Job{}, nil, refuse(agentapi.Conflict, "%d users have a job %s; say whose with --user", len(found), id)
	}
	a.mu.Lock()
	j := a.open[store.KeyOf(found[0])]
	a.mu.Unlock()
	if j != nil && !j.ready() {
		j = nil
	}
	return found[0], j, nil
}

// usersMeant returns whose jobs a request is about, in order.
func (a *agent) usersMeant(x *exchange) ([]uint32, error) {
	query := x.URL.Query()
	if !query.Has("user") {
		if x.uid == rootUID {
			return a.store.Users(), nil
		}
		return []uint32{x.uid}, nil
	}
	uid, err := strconv.ParseUint(query.Get("user"), 10, 32)
	switch {
	case err != nil:
		return nil, refuse(agentapi.BadRequest, "user must be a numeric UID")
	case x.uid != rootUID && x.uid != uint32(uid):
		return nil, refuse(agentapi.Forbidden, "permission denied: only root may name another user's job")
	}
	return []uint32{uint32(uid)}, nil
}

func (a *agent) handleList(x *exchange) error {
	users, err := a.usersMeant(x)
	if err != nil {
		return err
	}
	return a.withHeavyTurn(x.Context(), x.uid, func() error {
		return x.reply(http.StatusOK, agentapi.JobList{Jobs: a.store.List(users...)})
	})
}

func (a *agent) handleShow(x *exchange) error {
	listing, j, err := a.find(x)
	if err != nil {
		return err
	}
	if j != nil {
		err = a.withHeavyTurn(x.Context(), x.uid, func() error {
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
	return a.withHeavyTurn(x.Context(), x.uid, func() error {
		list, err := listSurvivors(tracked, keep, j == nil)
		if err != nil {
			return err
		}
		return x.reply(http.StatusOK, list)
	})
}

// listSurvivors takes a nil job for a finished one that has left nothing.
func listSurvivors(tracked *engine.Job, keep []string, finished bool) (agentapi.SurvivorList, error) {
	list := agentapi.SurvivorList{Survivors: []agentapi.Survivor{}}
	if tracked == nil {
		list.UnmatchedKeep = keep
		return list, nil
	}
	survivors, err := tracked.Survivors(keep)
	for _, s := range survivors {
		entry := agentapi.Survivor{
			ID: s.ID.String(), PID: s.ID.PID, StartTicks: proc.IDOf(s.ID).StartTicks,
			LeakRoot: s.LeakRoot.String(), Kept: s.Kept, InOtherJob: s.InOtherJob, Marks: s.Marks,
		}
		if s.Parent != (event.ID{}) {
			entry.Parent = s.Parent.String()
		}
		list.Survivors = append(list.Survivors, entry)
	}
	if err == nil && finished {
		list.UnmatchedKeep, err = tracked.UnmatchedKeep(keep)
	}
	return list, err
}
