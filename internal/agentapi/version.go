package agentapi

import (
	"fmt"
	"strconv"
	"strings"
)

// Version is the API's version. A client works only with an agent of the same version.
const Version = versionPrefix + "2"

const versionPrefix = "brood.agent/v"

// VersionError means that a server's API is not [Version].
type VersionError struct {
	// Path is the server's socket, and Status is what it responded.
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
	return fmt.Sprintf("the agent at %s speaks %s, but this brood speaks %s: %s", e.Path, e.Status.API, Version, advice)
}

func versionNumber(api string) (number uint64, ok bool) {
	digits, found := strings.CutPrefix(api, versionPrefix)
	number, err := strconv.ParseUint(digits, 10, 16)
	return number, found && err == nil
}
