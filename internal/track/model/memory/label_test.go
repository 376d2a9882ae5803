package memory

import (
	"fmt"
	"testing"
)

func TestIdleLabelsAreBounded(t *testing.T) {
	var l labels
	inUse := l.acquire("make")
	for i := range 3 * maxIdleLabels {
		l.acquire(fmt.Sprint("step", i)).entries--
	}
	if n := len(l.sums); n > 2*maxIdleLabels {
		t.Errorf("%d labels are kept", n)
	}
	if l.acquire("make") != inUse {
		t.Error("a label that is in use was purged")
	}
}
