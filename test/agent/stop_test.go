package agent_test

import (
	"testing"
)

func TestAPatientStopHoldsUpNoOther(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	h.start()
	// The pauses let the first stop arrive, and then the agent's own grace run out.
	h.shell(alice, `brood job start --id build; sleep 600 & brood job stop --id build --grace 1h & sleep 1`).want(0)
	h.shell(alice, `sleep 2.5; timeout 20 brood job stop --id build --grace 0s --fail-on-leak`).want(123)
}
