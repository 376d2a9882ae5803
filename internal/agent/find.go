package agent

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/brood/brood/internal/agent/store"
	"github.com/brood/brood/internal/agentapi"
)

// find returns the store's entry for the job that a request names. It also returns the job itself if that is open.
func (a *agent) find(req *request) (agentapi.Job, *job, error) {
	listing, err := a.findListing(req)
	if err != nil {
		return listing, nil, err
	}
	a.mu.Lock()
	j := a.open[store.KeyOf(listing)]
	a.mu.Unlock()
	if j == nil || !j.isOpen() {
		return listing, nil, nil
	}
	return listing, j, nil
}

func (a *agent) findListing(req *request) (none agentapi.Job, _ error) {
	name := req.PathValue("id")
	id, serial, err := agentapi.SplitName(name)
	if err != nil {
		return none, refuse(agentapi.BadRequest, "%v", err)
	}
	owners, err := a.requestedOwners(req)
	if err != nil {
		return none, err
	}
	var found, exact []agentapi.Job
	for _, owner := range owners {
		listing, ok := a.store.Find(store.Key{Owner: owner, ID: id, Serial: serial})
		if !ok || !req.matchesContainer(listing) {
			continue
		}
		found = append(found, listing)
		if listing.Namespace == req.URL.Query().Get("container") {
			exact = append(exact, listing)
		}
	}
	// A job in exactly the requested namespace wins, and by default that is the host's. Otherwise a
	// container, or a namespace inside one, could make another's job ambiguous by using the same ID.
	if len(exact) > 0 {
		found = exact
	}
	switch {
	case len(found) == 0:
		return none, refuse(agentapi.NotFound, "no such job: %s was not found; see `brood job list`", name)
	case len(found) == 1 || store.KeyOf(found[0]).Owner == req.owner():
		return found[0], nil
	case found[0].Namespace == found[len(found)-1].Namespace:
		return none, refuse(agentapi.Conflict, "%d users have a job %s; say whose with --user", len(found), id)
	}
	return none, refuse(agentapi.Conflict, "several containers have a job %s; "+
		"give --container the container or the namespace that `brood job list --json` shows", id)
}

// requestedOwners returns the owners whose jobs a request may refer to, in the order of [store.Store.Owners].
func (a *agent) requestedOwners(req *request) ([]store.Owner, error) {
	owners := []store.Owner{req.owner()}
	if req.isRoot() {
		owners = a.store.Owners()
	}
	query := req.URL.Query()
	if !query.Has("user") {
		return owners, nil
	}
	uid, err := strconv.ParseUint(query.Get("user"), 10, 32)
	switch {
	case err != nil:
		return nil, refuse(agentapi.BadRequest, "user must be a numeric UID")
	case req.isRoot():
		return slices.DeleteFunc(owners, func(owner store.Owner) bool { return owner.UID != uint32(uid) }), nil
	case req.UID(req.uid) != uint32(uid):
		return nil, refuse(agentapi.Forbidden,
			"permission denied: only root, and not a container's, may name another user's job")
	}
	return owners, nil
}

// matchesContainer reports whether the job is in the container that the request names, if it names one.
func (req *request) matchesContainer(job agentapi.Job) bool {
	named := req.URL.Query().Get("container")
	return named == job.Namespace || strings.HasPrefix(job.Container, named)
}

func (a *agent) handleList(req *request) error {
	owners, err := a.requestedOwners(req)
	if err != nil {
		return err
	}
	return a.runHeavy(req.Context(), req.tenant, func() error {
		jobs := []agentapi.Job{}
		for _, job := range a.store.List(owners...) {
			if req.matchesContainer(job) {
				jobs = append(jobs, req.listing(job))
			}
		}
		return req.reply(http.StatusOK, agentapi.JobList{Jobs: jobs})
	})
}
