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

// maxBacklog is how many exits a reader may fall behind before it is dropped. It is
// well above the size of one batch of the engine's events, which arrives all at once.
const maxBacklog = 16384

type exit struct {
	model.Process
	jobs []model.Membership
}

// exitStreams queues each exit for the readers that may see it. It never waits for a reader.
type exitStreams struct {
	mu      sync.Mutex
	readers map[*exitReader]bool
}

type exitReader struct {
	viewer
	// wake is signalled when backlog or dropped changes. The lock of exitStreams guards both.
	wake    chan struct{}
	backlog []*exit
	dropped bool
}

func (s *exitStreams) subscribe(v viewer) *exitReader {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.readers == nil {
		s.readers = map[*exitReader]bool{}
	}
	reader := &exitReader{viewer: v, wake: make(chan struct{}, 1)}
	s.readers[reader] = true
	return reader
}

func (s *exitStreams) unsubscribe(reader *exitReader) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.readers, reader)
}

// publish queues an exit, and returns how many readers it dropped for being too far behind.
func (s *exitStreams) publish(p *model.Process, jobs []model.Membership) (dropped int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var shared *exit
	for reader := range s.readers {
		if !reader.canSee(p, jobs) {
			continue
		}
		if shared == nil {
			shared = &exit{*p, jobs}
		}
		reader.backlog = append(reader.backlog, shared)
		if len(reader.backlog) > maxBacklog {
			reader.backlog = nil
			reader.dropped = true
			delete(s.readers, reader)
			dropped++
		}
		trySend(reader.wake)
	}
	return dropped
}

func (s *exitStreams) take(reader *exitReader) (exits []*exit, dropped bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	exits = reader.backlog
	reader.backlog = nil
	return exits, reader.dropped
}

func (a *agent) handleExits(req *request) error {
	streams := a.quotas.of(req.tenant).streams
	if !trySend(streams) {
		return refuse(agentapi.TooMany, "too many exit streams: a user or a container may have %d; close one", maxStreams)
	}
	defer func() { <-streams }()
	// Any query makes the engine process its queued events, which keeps earlier exits out of the stream.
	if _, err := a.engine.Lost(); err != nil {
		return err
	}
	reader := a.exits.subscribe(req.viewer)
	defer a.exits.unsubscribe(reader)

	req.writeHeader(http.StatusOK, "application/x-ndjson")
	// No deadline is needed: a stalled reader uses up only its own tenant's quota, and can still read the notice later.
	_ = req.control.SetWriteDeadline(time.Time{})
	lines := text.NewJSONEncoder(req.response)
	for {
		if err := req.control.Flush(); err != nil {
			return err
		}
		select {
		case <-req.Context().Done():
			return nil
		case <-a.ctx.Done():
			return lines.Encode(agentapi.ExitLine{Notice: "the agent is stopping"})
		case <-reader.wake:
		}
		exits, dropped := a.exits.take(reader)
		if dropped {
			a.log.Warn().Uint32("uid", req.uid).Msg("dropped a slow reader of exits")
			notice := fmt.Sprintf("dropped: this reader fell more than %d exits behind", maxBacklog)
			return lines.Encode(agentapi.ExitLine{Notice: notice})
		}
		for _, e := range exits {
			line := reader.describeExit(e)
			line.Timing = a.timingOf(e)
			if err := lines.Encode(agentapi.ExitLine{Exit: line}); err != nil {
				return err
			}
		}
	}
}

func (v viewer) describeExit(e *exit) *agentapi.Exit {
	id := v.idOf(&e.Process)
	line := &agentapi.Exit{
		ID: id.String(), PID: id.PID, StartTicks: process.IDFromEvent(id).StartTicks, UID: v.UID(e.Program.UID),
		Name: e.Program.Name, Executable: e.Program.Executable, Role: report.Role(e.Role.String()),
		Jobs: v.jobs(&e.Process, e.jobs), At: process.WallTime(e.Exit.At).UTC(), Crashed: e.Crashed,
	}
	line.Code, line.Signal = codeAndSignal(e.Exit)
	if e.Exit.Traced {
		line.OOMKilled = &e.Exit.OOMKilled
	}
	if e.Exit.Measured {
		line.RSSBytes = &e.Exit.Usage.RSS
		line.PrivateBytes = &e.Exit.Usage.Private
	}
	if e.Measured {
		line.PeakRSSBytes = &e.Peak.RSS
		line.PeakPrivateBytes = &e.Peak.Private
	}
	return line
}

func (a *agent) timingOf(e *exit) (timing report.Timing) {
	if !e.Timed {
		return timing
	}
	timing.CPU = new(report.MillisOf(e.Time.Run))
	if pace, known := a.engine.PaceAtExit(&e.Process, e.jobs); known {
		timing.CPUWait = new(report.MillisOf(e.Time.Wait))
		timing.Starved = new(report.MillisOf(e.Time.Starved))
		timing.Pace = new(report.Pace(pace))
	}
	return timing
}
