package late

import (
	"testing"
	"time"
)

func sleep(t *testing.T) {
	t.Parallel()
	time.Sleep(time.Hour)
}

func TestOne(t *testing.T) { sleep(t) }
func TestTwo(t *testing.T) { sleep(t) }
