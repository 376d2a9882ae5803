package orders

import (
	"os/exec"
	"testing"
)

func TestRestores(t *testing.T) {
	t.Run("over_a_file", func(t *testing.T) {
		restore := exec.Command("cp", "-i", "go.mod", "planted")
		input, err := restore.StdinPipe()
		must(t, err)
		defer input.Close()
		planted(t)
		_, err = restore.CombinedOutput()
		must(t, err)
	})
}
