package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// askAgent returns nil if a run could use the agent at socket. It cannot speak
// to one yet, so it only tells whether there may be one.
func askAgent(_ context.Context, socket string) (absent bool, err error) {
	if _, err := os.Stat(socket); err != nil {
		return errors.Is(err, fs.ErrNotExist), err
	}
	return false, fmt.Errorf("%s exists, but this build cannot ask an agent", socket)
}

func (f *facts) checkAgent() Check {
	const name = "agent"
	switch {
	case f.agentErr == nil:
		return Check{Name: name, Verdict: OK, Detail: "answers at " + f.socket}
	case !f.noAgent:
		return Check{name, Warn, f.agentErr.Error(), "brood doctor --socket PATH  # to try another agent"}
	case f.loadErr == nil:
		return Check{Name: name, Verdict: OK, Detail: "none at " + f.socket + ", and none is needed"}
	}
	return Check{name, Warn, "none at " + f.socket + "; one would track for every user", "sudo brood agent --socket " + shellQuote(f.socket) + " --state-dir /var/lib/brood"}
}
