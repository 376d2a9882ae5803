package orders

import (
	"io"
	"os/exec"
	"testing"
)

func TestNumbers(t *testing.T) {
	numbers := exec.Command("seq", "1000000")
	output, err := numbers.StdoutPipe()
	must(t, err)
	planted(t)
	must(t, numbers.Run())
	_, err = io.ReadAll(output)
	must(t, err)
}
