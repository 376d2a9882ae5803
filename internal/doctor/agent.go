package doctor

import (
	"errors"

	"github.com/brood/brood/internal/agentapi"
)

const (
	// The socket's directory is mounted, because each start of the agent creates a new socket.
	fixMountAgent   = "docker run -v /run/brood:/run/brood:ro IMAGE  # with the agent running on the host"
	fixRestartAgent = "sudo systemctl restart brood  # on the host, with the shipped unit and one release on both sides"
)

func (f *facts) checkAgent() Check {
	const name = "agent"
	mismatch, isMismatch := errors.AsType[*agentapi.VersionError](f.agentErr)
	absent := errors.Is(f.agentErr, agentapi.ErrNoAgent)
	none := "none at " + f.socket
	switch {
	case f.agentErr == nil:
		return passed(name, "answers at "+f.socket)
	case absent && f.loadErr == nil:
		return passed(name, none+", and none is needed")
	case absent && f.inContainer():
		return warning(name, none+"; with the host's agent, this container needs no privilege", fixMountAgent)
	case absent:
		return warning(name, none+"; one would track for every user",
			"sudo brood agent --socket "+shellQuote(f.socket)+" --state-dir /var/lib/brood")
	case isMismatch && mismatch.Status.Brood != "": // Any other server is not an agent at all.
		return warning(name, f.agentErr.Error(), fixRestartAgent)
	case f.depthBelowProc > 0:
		return warning(name, f.agentErr.Error(), fixProc)
	case f.inContainer():
		return warning(name, f.agentErr.Error(), fixRestartAgent)
	}
	return warning(name, f.agentErr.Error(), "brood doctor --socket PATH  # to try another agent")
}
