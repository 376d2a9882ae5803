package history

import (
	"math"
	"slices"
)

// point is a mark in one run.
type point struct {
	run int
	// group is equal for points that can be compared.
	group                    int
	growth, start, cpu, wall float64
}

// points are comparable, and in the order of their runs.
type points []point

// pointReader turns the samples of one mark after another into points.
type pointReader struct {
	job *Job
	// sources has the run and the group of each entry. The run is -1 if the entry's figures do not count.
	sources []struct{ run, group int }

	samples []sample
	order   []uint64
	points  points
}

func newPointReader(data *jobData, job *Job) *pointReader {
	p := &pointReader{job: job, sources: make([]struct{ run, group int }, len(data.entries))}
	groups := map[setup]int{}
	for i, e := range data.entries {
		if _, isKnown := groups[e.setup]; !isKnown {
			groups[e.setup] = len(groups)
		}
		p.sources[i].run, p.sources[i].group = -1, groups[e.setup]
		if e.counts && !e.started.IsZero() {
			p.sources[i].run = e.run.position
		}
	}
	return p
}

// read returns the points of a mark in each setup. They are valid until the next call.
//
// A test keeps its series when it moves to another shard, or when the number of shards changes.
func (p *pointReader) read(m *markData) (groups []points) {
	p.samples, p.order, p.points = p.samples[:0], p.order[:0], p.points[:0]
	for s := range m.samples() {
		if run := p.sources[s.entry()].run; run >= 0 {
			// Plain numbers sort several times as fast as structs.
			p.order = append(p.order, uint64(run)<<32|uint64(len(p.samples)))
			p.samples = append(p.samples, s)
		}
	}
	slices.Sort(p.order)
	isInSeveralShards := false
	for _, key := range p.order {
		s := p.samples[uint32(key)]
		source := p.sources[s.entry()]
		next := point{source.run, source.group, s.growth.value(), s.start.value(), s.cpu.value(), s.wall.value()}
		if n := len(p.points); n > 0 && p.points[n-1].run == next.run {
			p.points[n-1].combine(next)
			isInSeveralShards = true
		} else {
			p.points = append(p.points, next)
		}
	}
	if isInSeveralShards {
		p.treatAsWholeJob()
	}
	return p.points.byGroup()
}

// firstRun returns the first run of the mark that was read last, or -1.
func (p *pointReader) firstRun() int {
	if len(p.order) == 0 {
		return -1
	}
	return int(p.order[0] >> 32)
}

func (p *point) combine(other point) {
	p.growth, p.start = Growth.combine(p.growth, other.growth), max(p.start, other.start)
	p.cpu, p.wall = CPU.combine(p.cpu, other.cpu), Duration.combine(p.wall, other.wall)
}

// treatAsWholeJob is for a step that several shards run, such as "npm test". It depends on their number, and needs all.
func (p *pointReader) treatAsWholeJob() {
	p.points = slices.DeleteFunc(p.points, func(at point) bool { return p.job.Timeline[at.run].LeftOut != nil })
	for i := range p.points {
		p.points[i].group = p.job.Timeline[p.points[i].run].Setup
	}
}

func (all points) byGroup() []points {
	if !slices.ContainsFunc(all, func(p point) bool { return p.group != all[0].group }) {
		return []points{all}
	}
	var groups []points
	positions := map[int]int{}
	for _, p := range all {
		if _, isKnown := positions[p.group]; !isKnown {
			positions[p.group] = len(groups)
			groups = append(groups, nil)
		}
		groups[positions[p.group]] = append(groups[positions[p.group]], p)
	}
	return groups
}

func (all points) fill(s *series, figure Figure) {
	s.reset(figure)
	for i := range all {
		switch p := &all[i]; figure {
		case Growth:
			s.add(p.run, p.growth)
		case CPU:
			s.add(p.run, p.cpu)
		default:
			s.add(p.run, p.wall)
		}
	}
}

// hasOnlyMoved reports whether a test grows more because it starts from less. That happens when it becomes the first
// in its worker to load a module or to fill a heap, as after a move to another shard.
func (all points) hasOnlyMoved(f finding) bool {
	starts := func(runs []int) (found []float64) {
		for _, run := range runs {
			i, _ := slices.BinarySearchFunc(all, run, func(p point, run int) int { return p.run - run })
			if !math.IsNaN(all[i].start) {
				found = append(found, all[i].start)
			}
		}
		return found
	}
	before, after := starts(f.runsBefore), starts(f.runsAfter)
	if len(before) == 0 || len(after) == 0 {
		return false
	}
	high, low := median(before), median(after)
	return high-low >= (f.After-f.Before)/2 && chanceOfSplit(after, before, (high+low)/2) <= maxChance
}
