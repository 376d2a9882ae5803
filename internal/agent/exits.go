package agent

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/track/model"
)

// maxBacklog is how many exits a reader may be behind. It is well above one of
// the engine's batches, which arrives all at once.
const maxBacklog = 16384

type exit struct {
	model.Process
	jobs []model.Membership
}

// exitStreams hands exits to their readers, and never waits for one.
type exitStreams struct {
	mu      sync.Mutex
	readers map[*exitReader]bool
}

type exitReader struct {
	viewer
	news    chan struct{}
	backlog []*exit
	dropped bool
}

func (s *exitStreams) subscribe(v viewer) *exitReader {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.readers == nil {
		s.readers = map[*exitReader]bool{}
	}
	reader := &exitReader{viewer: v, news: make(chan struct{}, 1)}
	s.readers[reader] = true
	return reader
}

func (s *exitStreams) unsubscribe(reader *exitReader) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.readers, reader)
}

// publish returns how many readers it had to drop.
func (s *exitStreams) publish(p *model.Process, jobs []model.Membership) (dropped int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var shared *exit
	for reader := range s.readers {
		if !reader.sees(p, jobs) {
			continue
		}
		if shared == nil {
			shared = &exit{*p, jobs}
		}
		if reader.backlog = append(reader.backlog, shared); len(reader.backlog) > maxBacklog {
			reader.backlog, reader.dropped = nil, true
			delete(s.readers, reader)
			dropped++
		}
		tryAcquire(reader.news)
	}
	return dropped
}

func (s *exitStreams) take(reader *exitReader) (exits []*exit, dropped bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	exits, reader.backlog = reader.backlog, nil
	return exits, reader.dropped
}

func (a *agent) handleExits(x *exchange) error {
	streams := a.accounts.of(x.party).streams
	if !tryAcquire(streams) {
		return refuse(agentapi.TooMany, "too many exit streams: a user or a container may have %d; close one", maxStreams)
	}
	defer func() { <-streams }()
	if _, err := a.engine.Lost(); err != nil { // catches up, so that the stream begins now
		return err
	}
	reader := a.exits.subscribe(x.viewer)
	defer a.exits.unsubscribe(reader)

	x.begin(http.StatusOK, "application/x-ndjson")
	// A reader that stalls holds only its own user's stream, and finds the notice when it wakes.
	_ = x.control.SetWriteDeadline(time.Time{})
	lines := text.NewJSONEncoder(x.answer)
	for {
		if err := x.control.Flush(); err != nil {
			return err
		}
		select {
		case <-x.Context().Done():
			return nil
		case <-a.ctx.Done():
			return lines.Encode(agentapi.ExitLine{Notice: "the agent is stopping"})
		case <-reader.news:
		}
		exits, dropped := a.exits.take(reader)
		if dropped {
			a.log.Warn().Uint32("uid", x.uid).Msg("dropped a slow reader of exits")
			return lines.Encode(agentapi.ExitLine{Notice: fmt.Sprintf("dropped: this reader fell more than %d exits behind", maxBacklog)})
		}
		for _, e := range exits {
			if err := lines.Encode(agentapi.ExitLine{Exit: reader.describe(e)}); err != nil {
				return err
			}
		}
	}
}

func (v viewer) describe(e *exit) *agentapi.Exit {
	id := v.idOf(&e.Process)
	line := &agentapi.Exit{
		ID: id.String(), PID: id.PID, StartTicks: process.IDOf(id).StartTicks,
		UID: v.UID(e.Program.UID), Name: e.Program.Name, Executable: e.Program.Executable, Role: report.Role(e.Role.String()),
		Jobs: v.jobs(&e.Process, e.jobs), At: process.WallTime(e.Exit.At).UTC(), Crashed: e.Crashed,
	}
	line.Code, line.Signal = codeAndSignal(e.Exit)
	if e.Exit.Traced {
		line.OOMKilled, line.CPU = &e.Exit.OOMKilled, new(report.MillisOf(time.Duration(e.Exit.CPU)))
	}
	if e.Exit.Measured {
		line.RSSBytes, line.PrivateBytes = &e.Exit.Usage.RSS, &e.Exit.Usage.Private
	}
	if e.Measured {
		line.PeakRSSBytes, line.PeakPrivateBytes = &e.Peak.RSS, &e.Peak.Private
	}
	return line
}
