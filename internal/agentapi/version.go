package agentapi

import (
	"fmt"
	"strconv"
	"strings"
)

// Version names the protocol. A client and an agent work together only if theirs are equal.
const Version = versionPrefix + "2"

const versionPrefix = "brood.agent/v"

// VersionError says that a server speaks another protocol than [Version].
type VersionError struct {
	// Path is the server's socket, and Status its answer.
	Path   string
	Status Status
}

// Error says which side to upgrade.
func (e *VersionError) Error() string {
	theirs, ok := versionNumber(e.Status.API)
	if !ok {
		return fmt.Sprintf("the server at %s is no brood agent: it speaks %.40q, not %s", e.Path, e.Status.API, Version)
	}
	advice := "upgrade the agent and restart it"
	if ours, _ := versionNumber(Version); theirs > ours {
		advice = "upgrade this brood"
	}
	return fmt.Sprintf("the agent at %s speaks %s, and this brood %s: %s", e.Path, e.Status.API, Version, advice)
}

func versionNumber(api string) (number uint64, ok bool) {
	digits, found := strings.CutPrefix(api, versionPrefix)
	number, err := strconv.ParseUint(digits, 10, 16)
	return number, found && err == nil
}
