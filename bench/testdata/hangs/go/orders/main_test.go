package orders

import (
	"os"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func planted(t *testing.T) { must(t, os.WriteFile("planted", nil, 0o644)) }

func TestFindsTheTools(t *testing.T) { must(t, os.Chdir("..")) }
