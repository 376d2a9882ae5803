package model

import (
	"slices"
	"sort"

	"github.com/brood/brood/internal/track/event"
)

// highWater is the history of a size's peak. It has a step for each rise of 1%, so it stays short.
type highWater struct {
	steps []highWaterStep
	peak  uint64
}

type highWaterStep struct {
	at    event.Time
	bytes uint64
}

// isStep reports whether a size is far enough above the last step to be the next one.
func (h *highWater) isStep(bytes uint64) bool {
	if len(h.steps) == 0 {
		return bytes > 0
	}
	last := h.steps[len(h.steps)-1].bytes
	return bytes > last+last/100
}

func (h *highWater) raise(at event.Time, bytes uint64) {
	h.peak = max(h.peak, bytes)
	if h.isStep(bytes) {
		h.steps = append(h.steps, highWaterStep{at, bytes})
	}
}

// before returns the history as it was before a moment. The two share their steps.
func (h *highWater) before(at event.Time) highWater {
	n := sort.Search(len(h.steps), func(i int) bool { return h.steps[i].at >= at })
	if n == 0 {
		return highWater{}
	}
	return highWater{steps: slices.Clip(h.steps[:n]), peak: h.steps[n-1].bytes}
}
