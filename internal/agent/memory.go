package agent

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/track/engine"
)

// handleMemory answers once an open job's memory has reached a level.
func (a *agent) handleMemory(x *exchange) error {
	level, err := strconv.ParseUint(cmp.Or(x.URL.Query().Get("at_least"), "0"), 10, 64)
	if err != nil {
		return refuse(agentapi.BadRequest, "at_least must be a number of bytes")
	}
	listing, j, err := a.find(x)
	if err != nil {
		return err
	}
	finished := refuse(agentapi.Conflict, "job %s is finished; its report has its peak", listing.ID)
	if j == nil {
		return finished
	}
	wait, cancel := context.WithCancel(x.Context())
	defer cancel()
	defer context.AfterFunc(a.ctx, cancel)()
	switch memory, err := j.tracked.AwaitMemory(wait, level); {
	case err == nil:
		return x.reply(http.StatusOK, agentapi.Memory{Bytes: memory})
	case a.ctx.Err() != nil:
		return errStopping
	case errors.Is(err, engine.ErrClosed):
		return finished
	default:
		return err
	}
}
