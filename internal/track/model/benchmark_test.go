package model

import (
	"fmt"
	"testing"

	"github.com/brood/brood/internal/track/event"
)

func BenchmarkForkAndExit(b *testing.B) {
	k := newFakeKernel()
	_, root := k.newJob("/bin/sh")
	usage := event.Usage{RSS: mib, Private: mib}
	b.ReportAllocs()
	for b.Loop() {
		child := k.newID()
		space := event.Space{ID: uint64(child.Start), Now: usage, Peak: usage}
		k.Fork(event.Fork{At: child.Start, Process: child, Creator: root, Space: space})
		k.Exit(event.Exit{At: k.tick(), Process: child, Observed: true, Traced: true, Space: space})
	}
}

func BenchmarkMemoryStep(b *testing.B) {
	k := newFakeKernel()
	_, root := k.newJob("/bin/sh")
	space := k.spaces[root]
	b.ReportAllocs()
	for b.Loop() {
		space.Now.Private = (space.Now.Private + mib) % (512 * mib)
		k.Memory(event.Memory{At: k.tick(), Space: space})
	}
}

// The time for each mark should not grow with the depth.
func BenchmarkForkUnderNestedMarks(b *testing.B) {
	for _, depth := range []int{1, 150, 600} {
		b.Run(fmt.Sprint(depth), func(b *testing.B) {
			k := newFakeKernel()
			_, innermost := k.nest(depth, levelName)
			for b.Loop() {
				k.exit(k.fork(innermost))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*depth), "ns/mark")
		})
	}
}
