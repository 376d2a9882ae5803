package doctor

import (
	"context"
	"errors"

	"github.com/brood/brood/internal/agentapi"
)

// askAgent returns nil if a run could use the agent at socket.
func askAgent(ctx context.Context, socket string) (absent bool, err error) {
	_, err = agentapi.Dial(ctx, socket)
	return errors.Is(err, agentapi.ErrNoAgent), err
}

// The socket's directory is mounted, because each start of the agent makes a new socket.
const fixMountAgent = "docker run -v /run/brood:/run/brood:ro IMAGE  # with the agent running on the host"

func (f *facts) checkAgent() Check {
	const name = "agent"
	switch {
	case f.agentErr == nil:
		return Check{Name: name, Verdict: OK, Detail: "answers at " + f.socket}
	case !f.noAgent && f.belowProc > 0:
		return Check{name, Warn, f.agentErr.Error(), fixProc}
	case !f.noAgent && f.inContainer():
		return Check{name, Warn, f.agentErr.Error(), "sudo systemctl restart brood  # on the host, with the binary and the unit of this release"}
	case !f.noAgent:
		return Check{name, Warn, f.agentErr.Error(), "brood doctor --socket PATH  # to try another agent"}
	case f.loadErr == nil:
		return Check{Name: name, Verdict: OK, Detail: "none at " + f.socket + ", and none is needed"}
	case f.inContainer():
		return Check{name, Warn, "none at " + f.socket + "; with the host's agent, this container needs no privilege", fixMountAgent}
	}
	return Check{name, Warn, "none at " + f.socket + "; one would track for every user", "sudo brood agent --socket " + shellQuote(f.socket) + " --state-dir /var/lib/brood"}
}
