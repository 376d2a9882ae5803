package testkit

import (
	"os"
	"testing"
)

func TestChildrenInheritNoSignalSettings(t *testing.T) {
	const again = "BROOD_TEST_WITH_ODD_SIGNALS"
	if os.Getenv(again) == "" {
		cmd := Command(t, "env", "--ignore-signal", "--block-signal", again+"=1", os.Args[0], "-test.run="+t.Name())
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	status, err := Command(t, "cat", "/proc/self/status").Output()
	must(t, err)
	for _, mask := range []string{"SigIgn", "SigBlk"} {
		if signals := signalsIn(status, mask); len(signals) > 0 {
			t.Errorf("a child has %v in %s", signals, mask)
		}
	}
}
