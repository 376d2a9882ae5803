package digest

import (
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
)

func TestTheSentenceOnWorkers(t *testing.T) {
	const two = "2 workers of 250 MiB and 1.2 CPUs each; "
	for want, edit := range map[string]func(*report.Report){
		two + "2 fit, limited by 1000 MiB of memory": func(*report.Report) {},
		two + "1 fits, limited by 1.5 CPUs":          func(r *report.Report) { r.CPU.Available = new(1.5) },
		two + "1 fits, limited by 1 CPU, if nothing else runs there": func(r *report.Report) {
			r.CPU.Available, r.CPU.Cause = new(1.0), new(report.Neighbours)
		},
		two + "2 fit, limited by 1000 MiB of memory, but more than 1 would not help": func(r *report.Report) {
			r.Workers.Useful = new(1)
		},
		two + "at most 2 fit, limited by 1000 MiB of memory": func(r *report.Report) { r.Totals.OOMKilled = 1 },
		two + "none fits: one needs 420 MiB with a margin, and the job had 400 MiB": func(r *report.Report) {
			*r.Host.RoomBytes = 400 * reporttest.MiB
		},
		two + "none fits without waiting: the job had 0.5 CPUs":      func(r *report.Report) { r.CPU.Available = new(0.5) },
		two + "at most 6 fit 8 CPUs, but the free memory is unknown": func(r *report.Report) { r.Host.RoomBytes = nil },
		"2 workers of 250 MiB each; at most 2 fit in 1000 MiB, but what they need of a CPU is unknown": func(
			r *report.Report,
		) {
			r.Workers.EachCPUs = nil
		},
		"2 workers of 250 MiB and 1.2 CPUs on average, and up to 600 MiB; 1 fits, limited by 1000 MiB of memory": func(
			r *report.Report,
		) {
			r.Workers.Uneven, r.Workers.HeaviestBytes = true, []uint64{600 * reporttest.MiB}
		},
		"2 workers of 250 MiB each; memory is no limit, but what they need of a CPU is unknown": func(r *report.Report) {
			r.Workers.EachCPUs, *r.Host.RoomBytes = nil, 1<<40
		},
		"2 workers of hardly any memory and 0.01 CPUs each; neither memory nor CPUs limit them": func(r *report.Report) {
			r.Workers.EachBytes, r.Workers.HeaviestBytes, r.Workers.EachCPUs = 752<<10, nil, new(0.01)
		},
		"no figure, as their memory was not seen": func(r *report.Report) {
			r.Workers, r.WorkersUnknown = nil, report.UnseenWorkers
		},
		"": func(r *report.Report) { r.Workers = nil },
	} {
		r := reporttest.Starved()
		reporttest.SetPeak(r, 600, 600, 600)
		r.CPU.Available, r.CPU.Cause = new(8.0), nil
		edit(r)
		if w := r.Workers; w != nil {
			w.FitByMemory, w.FitByCPU = r.FitByMemory(r.Host.RoomBytes), r.FitByCPU(r.CPU.Available)
		}
		if got := Workers(r); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}
