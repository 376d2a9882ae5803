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

// handleMemory responds once an open job's memory has reached a level.
func (a *agent) handleMemory(req *request) error {
	return a.replyWithMemory(req, (*engine.Job).AwaitMemory)
}

// handleLowerMemory responds with what an open job certainly holds.
func (a *agent) handleLowerMemory(req *request) error {
	return a.replyWithMemory(req, (*engine.Job).ConfirmMemory)
}

func (a *agent) replyWithMemory(
	req *request, measure func(*engine.Job, context.Context, uint64) (uint64, error),
) error {
	level, err := strconv.ParseUint(cmp.Or(req.URL.Query().Get("at_least"), "0"), 10, 64)
	if err != nil {
		return refuse(agentapi.BadRequest, "at_least must be a number of bytes")
	}
	listing, j, err := a.find(req)
	if err != nil {
		return err
	}
	finished := refuse(agentapi.Conflict, "job %s is finished; its report has its peak", listing.ID)
	if j == nil {
		return finished
	}
	ctx, cancel := context.WithCancel(req.Context())
	defer cancel()
	defer context.AfterFunc(a.ctx, cancel)()
	memory, err := measure(j.tracked, ctx, level)
	switch {
	case err == nil:
		return req.reply(http.StatusOK, agentapi.Memory{Bytes: memory})
	case a.ctx.Err() != nil:
		return errStopping
	case errors.Is(err, engine.ErrClosed):
		return finished
	}
	return err
}
