package engine

import (
	"time"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/procfs"
)

// The kernel adds a wait to a thread's total only when that wait ends, which is too late for the windows that it has
// filled. But a runnable thread that has not slept has waited for all the time that its totals do not explain.

const (
	// maxTick is how far the totals of a running thread can be behind.
	maxTick = 10 * time.Millisecond
	// minFollowedWait is how long a thread must wait between two polls before its state is worth reading.
	minFollowedWait = 10 * time.Millisecond
	// maxUnnoticedWait is how long a wait may have lasted before a poll that has not noticed it.
	maxUnnoticedWait = 150 * time.Millisecond
)

// threadReader is the part of [process.Dir] that describes threads.
type threadReader interface {
	ThreadTimes(threads int) (map[int]event.CPUTime, error)
	ThreadStatus(id int) (process.ThreadStatus, error)
}

// polledThreads is what the polls have seen of a member's threads.
type polledThreads struct {
	live map[int]polledThread
	// seen adds up all that was read, also of those that have ended.
	seen     event.CPUTime
	polledAt event.Time
}

// polledThread is the last reading of a thread.
type polledThread struct {
	event.CPUTime
	// waitingSince is where the time that its totals explain ends. It is 0 unless the thread is known to be runnable.
	waitingSince event.Time
	sleeps       uint64
}

// used returns the totals as of the last poll, with the waits that were still going on.
func (t *polledThreads) used() event.CPUTime {
	used := t.seen
	for _, thread := range t.live {
		used.Wait += thread.ongoingWait(t.polledAt)
	}
	return used
}

func (t polledThread) ongoingWait(now event.Time) time.Duration {
	if t.waitingSince == 0 {
		return 0
	}
	return max(time.Duration(now-t.waitingSince)-maxTick, 0)
}

// poll reads the threads only if one has run, or the main one has woken. Until then their totals stay the same.
func (t *polledThreads) poll(dir threadReader, stat procfs.Stat, hasRun bool, now event.Time) {
	if hasRun || stat.State == 'R' && t.live[stat.PID].waitingSince == 0 {
		t.read(dir, stat, now)
	}
	t.polledAt = now
}

// read adds what the threads have used since their last reading. If they cannot be read, that time is unseen.
func (t *polledThreads) read(dir threadReader, stat procfs.Stat, now event.Time) {
	times, err := dir.ThreadTimes(stat.Threads)
	if err != nil {
		for id, thread := range t.live {
			t.live[id] = polledThread{CPUTime: thread.CPUTime}
		}
		return
	}
	knownSince := t.polledAt
	for id, thread := range t.live {
		if thread.waitingSince != 0 {
			knownSince = min(knownSince, thread.waitingSince)
		}
		if _, isLive := times[id]; !isLive {
			t.seen.Wait += thread.ongoingWait(t.polledAt)
		}
	}
	live := make(map[int]polledThread, len(times))
	for id, totals := range times {
		thread := t.live[id]
		added := event.CPUTime{Run: max(totals.Run-thread.Run, 0), Wait: max(totals.Wait-thread.Wait, 0)}
		mayWait := thread.waitingSince != 0 || added.Wait >= minFollowedWait || id == stat.PID && stat.State == 'R'
		// From Linux 6.12, a thread that has been moved in its sleep can have all that sleep added to its waits.
		if added.Wait > time.Duration(now-knownSince)+maxUnnoticedWait {
			added.Wait = 0
		}
		t.seen.Run += added.Run
		t.seen.Wait += added.Wait
		thread.CPUTime = totals
		if thread.waitingSince != 0 && added.Run == 0 {
			// It cannot have gone to sleep without running, so its status need not be read.
			thread.waitingSince = min(thread.waitingSince+event.Time(added.Wait), now)
		} else if mayWait {
			status, _ := dir.ThreadStatus(id) // A thread that cannot be read is not known to be runnable.
			thread.follow(status, added, t.polledAt, now)
		}
		live[id] = thread
	}
	t.live = live
}

// follow moves waitingSince on by what the thread has added to its totals between two polls.
func (t *polledThread) follow(status process.ThreadStatus, added event.CPUTime, lastPoll, now event.Time) {
	switch {
	case !status.IsRunnable:
		t.waitingSince = 0
	case t.waitingSince == 0 || status.Sleeps != t.sleeps:
		t.waitingSince = now
	default:
		// It has run since the last poll, so its wait began later. Otherwise stolen time would pile up as a wait.
		t.waitingSince = max(t.waitingSince+event.Time(added.Wait), lastPoll) + event.Time(added.Run)
	}
	t.waitingSince, t.sleeps = min(t.waitingSince, now), status.Sleeps
}
