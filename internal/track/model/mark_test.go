package model

import (
	"fmt"
	"testing"

	"github.com/brood/brood/internal/track/event"
)

// nest starts a chain of scripts that each give a mark, and returns the innermost.
func (w *world) nest(depth int, name func(level int) string) (*Job, event.ID) {
	job, script := w.launch(Spec{}, event.ID{}, "sh")
	for level := range depth {
		script = w.spawn(script, "sh")
		w.mark(script, name(level))
	}
	return job, script
}

func levelName(level int) string { return fmt.Sprint("level-", level) }

// The depths lie on both sides of the one at which a space indexes its shares.
func TestEveryNestedMarkCountsAProcessOnce(t *testing.T) {
	const size = 1 << 20
	for _, depth := range []int{2, maxScannedShares - 1, maxScannedShares, 3 * maxScannedShares} {
		w := newWorld()
		job, innermost := w.nest(depth, levelName)
		w.hold(innermost, size)
		for range 3 {
			child := w.fork(innermost)
			w.hold(child, 3*size)
			w.exit(child)
		}
		marks := w.close(job).Marks
		expect(t, "marks", len(marks), depth)
		for level, mark := range marks {
			expect(t, mark.Name+": processes", mark.Processes, depth-level-1+3)
			expect(t, mark.Name+": private peak", mark.Peak.Private, 3*size)
		}
	}
}

func TestNestedMarksOfOneNameAreOne(t *testing.T) {
	w := newWorld()
	job, innermost := w.nest(40, func(level int) string { return levelName(level % 2) })
	w.fork(innermost)
	survivors := job.Survivors(nil)
	expect(t, "the leak's marks", survivors[len(survivors)-1].Marks, []string{"level-0", "level-1"})
	expect(t, "processes", w.close(job).Marks[0].Processes, 40)
}

// The time for each mark should not grow with the depth.
func BenchmarkForkUnderNestedMarks(b *testing.B) {
	for _, depth := range []int{1, 150, 600} {
		b.Run(fmt.Sprint(depth), func(b *testing.B) {
			w := newWorld()
			_, innermost := w.nest(depth, levelName)
			for b.Loop() {
				w.exit(w.fork(innermost))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*depth), "ns/mark")
		})
	}
}
