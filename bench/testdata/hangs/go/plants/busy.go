package orders

import (
	"testing"
)

func TestDrains(t *testing.T) {
	orders := make(chan int)
	close(orders)
	planted(t)
	// A closed channel is always ready.
	for {
		if order := <-orders; order < 0 {
			return
		}
	}
}
