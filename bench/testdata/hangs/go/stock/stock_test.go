package stock

import (
	"testing"
	"time"
)

func TestWaitsALittle(t *testing.T) {
	for _, name := range []string{"socks", "hats"} {
		t.Run(name, func(*testing.T) { time.Sleep(100 * time.Millisecond) })
	}
}
