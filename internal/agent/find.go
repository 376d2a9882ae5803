package agent

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/brood/brood/internal/agent/store"
	"github.com/brood/brood/internal/agentapi"
)

// find returns the listing of the job that a request names, and the job itself
// if it is open.
func (a *agent) find(x *exchange) (agentapi.Job, *job, error) {
	id, serial, err := agentapi.SplitName(x.PathValue("id"))
	if err != nil {
		return agentapi.Job{}, nil, refuse(agentapi.BadRequest, "%v", err)
	}
	owners, err := a.ownersMeant(x)
	if err != nil {
		return agentapi.Job{}, nil, err
	}
	var found []agentapi.Job
	for _, owner := range owners {
		if listing, ok := a.store.Find(store.Key{Owner: owner, ID: id, Serial: serial}); ok && x.meansContainerOf(listing) {
			found = append(found, listing)
		}
	}
	// The very namespace that was named comes first, and that is the host's if none was.
	// Otherwise a container, or a namespace inside one, could stand in the way of a job.
	isNamed := func(listing agentapi.Job) bool { return listing.Namespace == x.URL.Query().Get("container") }
	if slices.ContainsFunc(found, isNamed) {
		found = slices.DeleteFunc(found, func(listing agentapi.Job) bool { return !isNamed(listing) })
	}
	switch {
	case len(found) == 0:
		return agentapi.Job{}, nil, refuse(agentapi.NotFound, "no such job: %s was not found; see `brood job list`", x.PathValue("id"))
	case len(found) == 1 || store.KeyOf(found[0]).Owner == x.owner():
	case found[0].Namespace == found[len(found)-1].Namespace:
		return agentapi.Job{}, nil, refuse(agentapi.Conflict, "%d users have a job %s; say whose with --user", len(found), id)
	default:
		return agentapi.Job{}, nil, refuse(agentapi.Conflict,
			"several containers have a job %s; give --container the container or the namespace that `brood job list --json` shows", id)
	}
	a.mu.Lock()
	j := a.open[store.KeyOf(found[0])]
	a.mu.Unlock()
	if j != nil && !j.ready() {
		j = nil
	}
	return found[0], j, nil
}

// ownersMeant returns whose jobs a request is about, in order.
func (a *agent) ownersMeant(x *exchange) ([]store.Owner, error) {
	owners := []store.Owner{x.owner()}
	if x.isRoot() {
		owners = a.store.Owners()
	}
	query := x.URL.Query()
	if !query.Has("user") {
		return owners, nil
	}
	uid, err := strconv.ParseUint(query.Get("user"), 10, 32)
	switch {
	case err != nil:
		return nil, refuse(agentapi.BadRequest, "user must be a numeric UID")
	case x.isRoot():
		return slices.DeleteFunc(owners, func(owner store.Owner) bool { return owner.UID != uint32(uid) }), nil
	case x.UID(x.uid) != uint32(uid):
		return nil, refuse(agentapi.Forbidden, "permission denied: only root, and not a container's, may name another user's job")
	}
	return owners, nil
}

// meansContainerOf is true of any job if the request names no container.
func (x *exchange) meansContainerOf(job agentapi.Job) bool {
	named := x.URL.Query().Get("container")
	return named == job.Namespace || strings.HasPrefix(job.Container, named)
}

func (a *agent) handleList(x *exchange) error {
	owners, err := a.ownersMeant(x)
	if err != nil {
		return err
	}
	return a.withHeavyTurn(x.Context(), x.party, func() error {
		jobs := slices.DeleteFunc(a.store.List(owners...), func(job agentapi.Job) bool { return !x.meansContainerOf(job) })
		for i := range jobs {
			jobs[i] = x.listing(jobs[i])
		}
		return x.reply(http.StatusOK, agentapi.JobList{Jobs: jobs})
	})
}
