package orders

import (
	"os"
	"os/exec"
	"testing"
)

func TestStartsAPI(t *testing.T) {
	api := exec.Command("/usr/bin/python3", "tools/api.py")
	api.Stderr = os.Stderr
	must(t, api.Start())
}

func TestHasNoRefunds(t *testing.T) { planted(t) }
