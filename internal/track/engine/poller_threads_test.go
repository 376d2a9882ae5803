package engine

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/procfs"
)

// scriptedThread keeps a thread's totals as the kernel does. Each letter of its script lasts 10 ms: it runs (r),
// waits (w), sleeps (s), has its CPU stolen (x), sleeps while the kernel takes it for waiting (f), or has ended (e).
type scriptedThread struct {
	id      int
	state   rune
	totals  event.CPUTime
	ongoing time.Duration
	sleeps  uint64
	err     error
}

const scriptStep = 10 * time.Millisecond

func (s *scriptedThread) isRunnable() bool { return s.state == 'r' || s.state == 'w' || s.state == 'x' }

func (s *scriptedThread) play(script string) {
	for _, state := range script {
		wasRunnable := s.isRunnable()
		if s.state = state; wasRunnable && !s.isRunnable() {
			s.sleeps++
		}
		switch state {
		case 'r':
			s.totals.Run, s.totals.Wait, s.ongoing = s.totals.Run+scriptStep, s.totals.Wait+s.ongoing, 0
		case 'w', 'f':
			s.ongoing += scriptStep
		}
	}
}

func (s *scriptedThread) ThreadTimes(int) (map[int]event.CPUTime, error) {
	if s.state == 'e' {
		return nil, s.err
	}
	return map[int]event.CPUTime{s.id: s.totals}, s.err
}

func (s *scriptedThread) ThreadStatus(int) (process.ThreadStatus, error) {
	return process.ThreadStatus{IsRunnable: s.isRunnable(), Sleeps: s.sleeps}, nil
}

// pollScripts polls a thread after each script, and returns its waits at each poll, in milliseconds.
func pollScripts(thread *scriptedThread, threads *polledThreads, scripts ...string) (waits []int64) {
	const pid = 1
	for _, script := range scripts {
		before := thread.totals.Run
		thread.play(script)
		stat := procfs.Stat{PID: pid, State: 'S'}
		if thread.id == pid && thread.isRunnable() {
			stat.State = 'R'
		}
		now := threads.polledAt + event.Time(time.Duration(len(script))*scriptStep)
		threads.poll(thread, stat, thread.totals.Run != before || thread.state == 'e', now)
		waits = append(waits, threads.used().Wait.Milliseconds())
	}
	return waits
}

func TestAPolledWaitCountsWhileItLasts(t *testing.T) {
	const runs, waits, sleeps, seemsToWait = "rrrrrrrrrr", "wwwwwwwwww", "ssssssssss", "ffffffffff"
	for name, c := range map[string]struct {
		id      int
		scripts []string
		want    []int64
	}{
		"a thread that runs":    {1, []string{runs, runs, runs}, []int64{0, 0, 0}},
		"a wait after a run":    {1, []string{runs, "rwwwwwwwww", waits, "wwrwwwwwww", runs}, []int64{0, 80, 180, 270, 280}},
		"in another thread":     {2, []string{"wwrrrrrrrr", waits, waits, waits, runs}, []int64{20, 110, 210, 310, 320}},
		"a wait after a wake":   {1, []string{sleeps, "sssssssssw", waits, runs}, []int64{0, 0, 90, 110}},
		"a sleep between polls": {1, []string{runs, "rssssssssr", "rsssssssss", sleeps}, []int64{0, 0, 0, 0}},
		"steal":                 {1, []string{runs, "rrrrxxrrrr", "rrrrxxrrrr", "rrrrxxrrrr"}, []int64{0, 10, 10, 10}},
		"a false wait":          {1, []string{"rsssssssss", seemsToWait, seemsToWait, seemsToWait, runs}, make([]int64, 5)},
		"a thread that ends":    {2, []string{"wwrrrrrrrr", waits, "reeeeeeeee", "eeeeeeeeee"}, []int64{20, 110, 110, 110}},
	} {
		got := pollScripts(&scriptedThread{id: c.id}, &polledThreads{polledAt: event.Time(time.Hour)}, c.scripts...)
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: the waits are %v, want %v", name, got, c.want)
		}
	}
}

func TestAThreadThatCannotBeReadIsNotTakenForWaiting(t *testing.T) {
	thread, threads := &scriptedThread{id: 1}, &polledThreads{polledAt: event.Time(time.Hour)}
	pollScripts(thread, threads, "rrrrrrrrrr")
	thread.err = errors.New("unreadable")
	if got := pollScripts(thread, threads, "rsssssssss", "ssssssssss"); got[1] != 0 {
		t.Errorf("the waits are %v", got)
	}
}
