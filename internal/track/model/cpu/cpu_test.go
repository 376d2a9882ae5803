package cpu

import (
	"math"
	"testing"
	"time"

	"github.com/brood/brood/internal/track/event"
)

const ms = time.Millisecond

func at(d time.Duration) event.Time { return event.Time(time.Hour + d) }

func window(run, wait time.Duration) Slice {
	return Slice{From: at(0), To: at(100 * ms), Usage: Usage{Run: run, Wait: wait}}
}

func supply(cpus int, busy time.Duration) Supply {
	return Supply{Limit: Limit{CPUs: cpus}, Length: 100 * ms, Known: true, Busy: busy}
}

func throttled(s Supply, quota float64, d time.Duration) Supply {
	s.Quota, s.Throttled = quota, d
	return s
}

func TestWhatAWindowLoses(t *testing.T) {
	for _, c := range []struct {
		name   string
		window Slice
		supply Supply
		want   time.Duration
	}{
		{"alone", window(100*ms, 0), supply(2, 100*ms), 0},
		{"asleep beside hogs", window(0, 0), supply(2, 200*ms), 0},
		{"one thread beside three hogs", window(25*ms, 75*ms), supply(1, 100*ms), 75 * ms},
		{"the same, and half of the time asleep", window(10*ms, 30*ms), supply(1, 100*ms), 30 * ms},
		{"waits that overlap", window(25*ms, 300*ms), supply(1, 100*ms), 75 * ms},
		{"threads that fill the CPUs themselves", window(200*ms, 600*ms), supply(2, 200*ms), 0},
		{"a burst of threads on an idle machine", window(40*ms, 120*ms), supply(2, 40*ms), 0},
		{"two threads beside two hogs", window(100*ms, 100*ms), supply(2, 200*ms), 50 * ms},
		{"a queue of threads beside hogs", window(100*ms, 400*ms), supply(2, 200*ms), 35 * ms},
		{"a quota on a large machine", window(20*ms, 80*ms), throttled(supply(64, 20*ms), 0.2, 80*ms), 80 * ms},
		{"an unknown supply", window(25*ms, 300*ms), Supply{}, 75 * ms},
	} {
		var a Account
		a.Add(c.window)
		a.EndWindow(&c.supply)
		if got := a.Time(); got.Starved != c.want || got.Usage != c.window.Usage {
			t.Errorf("%s: got %+v, want %v starved", c.name, got, c.want)
		}
	}
}

func TestALateSliceDoesNotStretchTheWindow(t *testing.T) {
	var a Account
	busy := supply(1, 100*ms)
	a.Add(window(100*ms, 200*ms))
	a.EndWindow(&busy)
	a.Add(window(ms, ms))
	a.Add(Slice{From: at(100 * ms), To: at(200 * ms), Usage: Usage{Run: 99 * ms, Wait: 200 * ms}})
	if got := a.TimeUnder(&busy); got.Starved != 0 {
		t.Errorf("a group that has had all of its CPU gets %+v", got)
	}
}

func TestPace(t *testing.T) {
	for _, c := range []struct {
		wall, run, starved time.Duration
		want               Pace
	}{
		{1000 * ms, 600 * ms, 0, Busy}, {1000 * ms, 599 * ms, 0, Waiting}, {1000 * ms, 10 * ms, 300 * ms, Starved},
		{1000 * ms, 430 * ms, 299 * ms, Busy}, {110 * ms, 11 * ms, 99 * ms, Busy},
	} {
		if got := (Time{Usage{Run: c.run}, c.starved}).Pace(c.wall); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestAMeterCountsEachThreadOnce(t *testing.T) {
	m := Meter{Since: at(0)}
	var sum Usage
	read := func(when time.Duration, e event.CPU) {
		e.At = at(when)
		own, _ := m.Read(e)
		sum = sum.Plus(own.Usage)
	}
	read(100*ms, event.CPU{CPUTime: event.CPUTime{Run: 90 * ms, Wait: 40 * ms}})
	// A thread of 60 ms has left the list, and its totals come after the reading.
	read(200*ms, event.CPU{CPUTime: event.CPUTime{Run: 35 * ms, Wait: 10 * ms}, Released: 60 * ms})
	if want := (Usage{Run: 95 * ms, Wait: 40 * ms}); sum != want {
		t.Errorf("while a thread is missing: got %+v, want %+v", sum, want)
	}
	m.EndThread(event.CPUTime{Run: 62 * ms, Wait: 33 * ms})
	read(300*ms, event.CPU{CPUTime: event.CPUTime{Run: 35 * ms, Wait: 10 * ms}, Released: 60 * ms})
	sum = sum.Plus(m.Exit(at(310*ms), event.CPUTime{Run: 98 * ms, Wait: 11 * ms}).Usage)
	m.EndThread(event.CPUTime{Run: 45 * ms, Wait: 12 * ms})
	last := m.Exit(at(310*ms), event.CPUTime{})
	if sum, want := sum.Plus(last.Usage), (Usage{Run: 107 * ms, Wait: 45 * ms}); sum != want || last.From != at(300*ms) {
		t.Errorf("in all: got %+v from %v on, want %+v", sum, last.From, want)
	}
}

func TestASleepThatTheKernelTakesForAWaitIsNone(t *testing.T) {
	m := Meter{Since: at(0)}
	m.Read(event.CPU{At: at(100 * ms), FalseWait: 30 * ms, FalseWaiters: 1})
	own, _ := m.Read(event.CPU{At: at(2100 * ms), CPUTime: event.CPUTime{Run: 5 * ms, Wait: 2020 * ms}})
	if own.Wait != 0 {
		t.Errorf("it has waited for %v", own.Wait)
	}
	own, _ = m.Read(event.CPU{At: at(2200 * ms), CPUTime: event.CPUTime{Run: 15 * ms, Wait: 2110 * ms}})
	if own.Wait != 80*ms {
		t.Errorf("of its next wait of 90 ms, %v count", own.Wait)
	}
}

func TestCauses(t *testing.T) {
	stolen := supply(1, 40*ms)
	stolen.Steal = 60 * ms
	for _, c := range []struct {
		name      string
		job, test Slice
		supply    Supply
		want      Cause
	}{
		{"idle", window(100*ms, ms), window(100*ms, ms), supply(2, 101*ms), NotShort},
		{"full, but nobody waits", window(100*ms, ms), Slice{}, supply(2, 200*ms), NotShort},
		{"six workers", window(100*ms, 500*ms), window(17*ms, 83*ms), supply(1, 100*ms), Own},
		{"six workers and a hog", window(86*ms, 514*ms), window(14*ms, 86*ms), supply(1, 100*ms), Own},
		{"six workers on half of a CPU", window(50*ms, 550*ms), window(8*ms, 92*ms), supply(1, 100*ms), Own},
		{"the same without marks", window(50*ms, 550*ms), Slice{}, supply(1, 100*ms), Neighbours},
		{"two workers and two hogs", window(100*ms, 100*ms), window(50*ms, 50*ms), supply(2, 200*ms), Neighbours},
		{"a parallel build", window(195*ms, 200*ms), Slice{}, supply(2, 200*ms), Own},
		{"hogs", window(25*ms, 75*ms), window(25*ms, 75*ms), supply(1, 100*ms), Neighbours},
		{"hogs, and no marks", window(25*ms, 75*ms), Slice{}, supply(1, 100*ms), Neighbours},
		{"a browser beside a hog", window(62*ms, 400*ms), window(60*ms, 400*ms), supply(1, 100*ms), Neighbours},
		{"a quota", window(50*ms, 350*ms), window(12*ms, 88*ms), throttled(supply(2, 50*ms), 0.5, 150*ms), Quota},
		{
			"a quota that hardly binds", window(195*ms, 600*ms), window(25*ms, 75*ms),
			throttled(supply(2, 195*ms), 1.95, 5*ms), Own,
		},
		{"steal", stolen.WithSteal(window(40*ms, 0)), stolen.WithSteal(window(40*ms, 0)), stolen, Steal},
		{"no figures of the host", window(25*ms, 75*ms), Slice{}, Supply{Length: 100 * ms}, NoSupply},
	} {
		var s Shortage
		var job, test Time
		for range 10 {
			job = job.Plus(Time{c.job.Usage, c.supply.lost(c.job)})
			test = test.Plus(Time{c.test.Usage, c.supply.lost(c.test)})
			s.AddMark(c.test, &c.supply)
			s.AddJob(c.job, &c.supply)
			s.AddSupply(c.supply)
		}
		got := s.Verdict(job, time.Second, test.Pace(time.Second) == Starved)
		if got.Cause != c.want || got.Limit != c.supply.Limit {
			t.Errorf("%s: got %+v, want the cause %d", c.name, got, c.want)
		}
	}
}

func TestALongTimelineIsBoundedAndKeepsItsTotals(t *testing.T) {
	const windows = 100_000
	var timeline Timeline
	for i := range windows {
		s := Slice{From: at(time.Duration(i) * 100 * ms), To: at(time.Duration(i+1) * 100 * ms)}
		if i >= windows/2 {
			s.Usage = Usage{Run: 150 * ms, Wait: 50 * ms}
		}
		timeline.Add(s)
	}
	end := at(windows * 100 * ms)
	samples := timeline.Samples(at(0), end, 2)
	if n := len(samples); n > maxSamples || n < maxSamples/4 || samples[0].Used != 0 || samples[n-1].Waiting != 0.5 {
		t.Fatalf("%d samples, from %+v to %+v", n, samples[0], samples[n-1])
	}
	var used float64
	for i := len(samples) - 1; i >= 0; end, i = samples[i].At, i-1 {
		used += samples[i].Used * time.Duration(end-samples[i].At).Seconds()
	}
	if math.Abs(used-7500) > 0.001 {
		t.Errorf("the samples add up to %v s, want 7500", used)
	}
}

func TestTimeThatIsReportedLateGoesWhereThereWasRoom(t *testing.T) {
	var timeline Timeline
	timeline.Add(window(40*ms, 0))
	timeline.Add(Slice{From: at(100 * ms), To: at(200 * ms), Usage: Usage{Run: 150 * ms}})
	if got := timeline.Samples(at(0), at(200*ms), 1); got[0].Used != 0.9 || got[1].Used != 1 {
		t.Errorf("got %+v", got)
	}
}
