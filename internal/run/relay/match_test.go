package relay

import (
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// play returns how many signals are forwarded. Each step of the script is WHO@MILLISECONDS, where b is brood and w the
// witness. A capital letter is a signal from a second sender.
func play(t *testing.T, m matcher, script string) (forwarded int) {
	began := time.Now()
	releaseUntil := func(now time.Time) {
		for len(m.held) > 0 && now.Sub(m.held[0].at) >= holdTime {
			if !m.release().Shared {
				forwarded++
			}
		}
	}
	for step := range strings.FieldsSeq(script) {
		who, when, _ := strings.Cut(step, "@")
		millis, err := strconv.ParseFloat(when, 64)
		if err != nil {
			t.Fatal(err)
		}
		sig := Signal{Number: syscall.SIGTERM, Sender: 7, at: began.Add(time.Duration(millis * float64(time.Millisecond)))}
		if who != strings.ToLower(who) {
			sig.Sender = 8
		}
		if releaseUntil(sig.at); strings.EqualFold(who, "w") {
			m.addCopy(sig)
		} else {
			m.receive(sig)
		}
	}
	releaseUntil(began.Add(time.Hour))
	return forwarded
}

func TestWhichSignalsAreForwarded(t *testing.T) {
	for name, c := range map[string]struct {
		script  string
		wrapper int
		want    int
	}{
		"brood alone":                        {script: "b@0", want: 1},
		"brood alone, twice":                 {script: "b@0 b@0.1", want: 2},
		"the group":                          {script: "w@0 b@0"},
		"the group, twice":                   {script: "w@0 b@0 w@5 b@5"},
		"the group, then brood":              {script: "w@0 b@0 b@5", want: 1},
		"brood, then the group":              {script: "b@0 w@50 b@50", want: 1},
		"brood and the group in one go":      {script: "b@0 w@0.1 b@0.1"},
		"the same, seen late":                {script: "w@0 b@0 b@0.1"},
		"timeout(1) on a busy machine":       {script: "b@0 w@80 b@80", wrapper: 7},
		"brood first, then the others":       {script: "b@0 w@90"},
		"children first, with waits":         {script: "w@0 b@5000"},
		"a kill(1) for each":                 {script: "W@0 b@10"},
		"a sweep, then brood":                {script: "w@0 b@500 b@1000", want: 1},
		"the children, then another's kill":  {script: "W@0 b@500", want: 1},
		"the children, and brood much later": {script: "w@0 b@11000", want: 1},
		"two merged in brood, then brood":    {script: "w@0 w@0.1 b@0.2 b@500", want: 1},
	} {
		if got := play(t, matcher{wrapper: c.wrapper}, c.script); got != c.want {
			t.Errorf("%s: %d forwarded, want %d", name, got, c.want)
		}
	}
}

func TestContinuingDropsAHeldSuspension(t *testing.T) {
	var m matcher
	m.receive(Signal{Number: syscall.SIGTSTP, at: time.Now()})
	m.addCopy(Signal{Number: syscall.SIGCONT, at: time.Now()})
	if !m.receive(Signal{Number: syscall.SIGCONT, at: time.Now()}) || m.due() != nil {
		t.Errorf("%+v would still be forwarded", m.held)
	}
}
