//go:build guest

package emulator

import (
	"runtime"
	"testing"
)

func TestAGuestIsKnownToBeEmulated(t *testing.T) {
	if got, want := isEmulated(), runtime.GOARCH == "amd64"; got != want {
		t.Errorf("isEmulated() = %v, want %v", got, want)
	}
}
