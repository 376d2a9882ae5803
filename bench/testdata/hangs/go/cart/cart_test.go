package cart

import (
	"os/exec"
	"testing"
)

func TestRunsATool(t *testing.T) {
	if err := exec.Command("true").Run(); err != nil {
		t.Fatal(err)
	}
}
