// Package reporttest builds reports for the tests of readers and renderers.
package reporttest

import (
	"fmt"
	"time"

	"github.com/brood/brood/internal/estimate"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/gate"
)

// MiB is the unit of their figures.
const MiB = 1 << 20

// Minimal has only the fields that every report of this schema must have.
const Minimal = `{"schema": "brood.report/v1", "source": "bpf",
"evidence": {"complete": true, "lost_events": 0, "reasons": []},
"totals": {"processes": 2, "leaked": 0,
 "peak_rss_bytes": 1308622848, "peak_private_bytes": 482344960, "peak_private_upper_bytes": 545259520},
"browsers": [{"root": "a", "processes": 2, "peak_rss_bytes": 1150287872, "peak_private_bytes": 429916160}],
"processes": [
{"id": "a", "pid": 4249, "start_ticks": 918270, "parent": null, "browser": "a", "role": "browser",
 "peak_rss_bytes": null, "peak_private_bytes": null, "leaked": false,
 "exit": {"code": 0, "signal": null, "oom_killed": false, "rss_bytes": null, "private_bytes": null}},
{"id": "b", "pid": 4250, "start_ticks": 918280, "parent": "a", "browser": "a", "role": "renderer",
 "peak_rss_bytes": 338690048, "peak_private_bytes": 231735296, "leaked": false,
 "exit": {"code": 0, "signal": null, "oom_killed": false, "rss_bytes": 131072000, "private_bytes": 24117248}}]}`

// Attack is a name that tries to be HTML, Markdown, terminal codes and a CI
// runner's command.
const Attack = "::error::x\n::error::y ##[error] \x1b[2J\u009b\u202e\u2028\xff" +
	"</script><img src=x onerror=alert(1)>|[a](http://b)`*"

func mib(n uint64) *uint64 { return new(n * MiB) }

func process(id, parent int, name string, role report.Role, peak uint64, from, to report.Millis) report.Process {
	p := report.Process{
		ID: fmt.Sprint("p", id), PID: 1000 + id, StartTicks: uint64(5000 + id), Role: role,
		Program: &report.Program{Name: name, Executable: "/usr/bin/" + name, UID: new(uint32(1000))},
		Started: from, Timing: report.Timing{CPU: new((to - from) / 8)},
		PeakRSSBytes: mib(peak + 60), PeakPrivateBytes: mib(peak),
		Exit: &report.Exit{Code: new(0), OOMKilled: new(false), At: &to},
	}
	p.Label = report.LabelFor(role, p.Names())
	p.Exit.Memory = report.Memory{RSSBytes: mib(70), PrivateBytes: mib(peak / 2)}
	if parent >= 0 {
		p.Parent = new(fmt.Sprint("p", parent))
	}
	if role != "" {
		p.Browser = new("p1")
	}
	return p
}

func test(name string, processes int, peak uint64, from, to report.Millis) report.Mark {
	return report.Mark{
		Name: name, Kind: report.TestMark, Processes: processes, PeakPrivateBytes: mib(peak),
		Started: from, Ended: to, Duration: new(to - from),
		Spans: []report.Span{{Started: from, Ended: to, Duration: new(to - from)}},
	}
}

// Clean is a run of browser tests in which nothing went wrong. Its shared memory, and so
// the growth of its tests, is unknown. [Counted] and [Grown] add those.
func Clean() *report.Report {
	r := &report.Report{
		Schema: report.Schema, Source: "bpf", Evidence: report.Evidence{Complete: true},
		Job:  report.Job{Root: "p0", StartedAt: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Duration: 9000, Status: new(0)},
		Host: report.Host{Name: "runner", Kernel: "6.12.0", Arch: "amd64", CPUs: 2, MemoryLimitBytes: mib(1024)},
		Totals: report.Totals{
			Processes: 7, PeakRSSBytes: mib(900), PeakPrivateBytes: mib(400), PeakPrivateUpperBytes: mib(450),
			PeakAt: new(report.Millis(4200)), Timing: report.Timing{CPU: new(report.Millis(5300))}, Deaths: new(0),
			PeakMemoryLowerBytes: mib(400), PeakMemoryDoubts: []string{estimate.DoubtSharedUnknown},
		},
		Resolution: report.Resolution{Memory: report.Sampled},
		AtPeak: []report.Holder{
			{Process: "p5", PrivateBytes: 220 * MiB}, {Process: "p1", PrivateBytes: 80 * MiB},
			{Process: "p0", PrivateBytes: 60 * MiB},
		},
		Browsers: []report.Browser{
			{Root: "p1", Family: "chromium", Processes: 6, PeakRSSBytes: mib(800), PeakPrivateBytes: mib(340)},
		},
		Marks: []report.Mark{test("logs in", 1, 200, 900, 3000), test("pays by card", 2, 400, 3000, 8000)},
		Processes: []report.Process{
			process(0, -1, "node", "", 60, 0, 9000), process(1, 0, "chromium", "browser", 80, 300, 8800),
			process(2, 1, "chromium", "zygote", 10, 400, 8700), process(3, 2, "chromium", "gpu", 30, 500, 8700),
			process(4, 2, "chromium", "renderer", 20, 1000, 2900), process(5, 2, "chromium", "renderer", 220, 3100, 6000),
			process(6, 2, "chromium", "extension", 35, 6100, 8000),
		},
	}
	r.Processes[0].Script = "test.js"
	r.Processes[0].Label = "node test.js"
	r.Processes[4].Mark = "logs in"
	r.Processes[5].Mark = "logs in"
	r.Processes[6].Mark = "pays by card"
	r.Processes[5].PeakMark = new("pays by card")
	for i, held := range []uint64{0, 20, 60, 220, 90, 0} {
		r.Timeline = append(r.Timeline, report.Sample{
			At: report.Millis(1400 * i), Processes: 5, RSSBytes: (680 + held) * MiB, PrivateBytes: (180 + held) * MiB,
			ByRole: map[string]uint64{
				"other": 60 * MiB, "browser": 80 * MiB, "gpu": 30 * MiB, "zygote": 10 * MiB, "renderer": held * MiB,
			},
		})
	}
	return r
}

// Troubled is Clean with trouble of every kind, and with gates that fail.
func Troubled() *report.Report {
	r := Clean()
	leaked := process(7, 0, "server", "", 12, 3500, 0)
	below := process(8, 7, "worker", "", 6, 3600, 0)
	for _, p := range []*report.Process{&leaked, &below} {
		p.Leaked = true
		p.Mark = "pays by card"
		p.Exit, p.CPU = nil, nil
		p.Now = &report.Now{Memory: report.Memory{RSSBytes: mib(20), PrivateBytes: p.PeakPrivateBytes}}
	}
	r.Processes = append(r.Processes, leaked, below, process(9, 7, "true", "", 1, 3700, 3710))
	crashed := &r.Processes[5]
	crashed.Crashed = true
	crashed.Exit = &report.Exit{Signal: new(9), OOMKilled: new(true), At: crashed.Exit.At, Memory: crashed.Exit.Memory}
	r.Deaths = []report.Death{{Process: crashed.ID, Cause: report.OOM, Mark: crashed.Mark}}
	r.Totals.Processes = 10
	r.Totals.Leaked = 2
	r.Totals.Crashed = 1
	r.Totals.OOMKilled = 1
	r.Totals.Deaths = new(1)
	r.Marks[1].Leaked = 2
	r.Leaks = []report.Leak{{
		Root: "p7", Owner: new("p0"), Members: []string{"p7", "p8"}, Mark: "pays by card",
		RSSBytes: mib(40), PrivateBytes: mib(18), Outcome: report.Left,
	}}
	r.Zombies = []report.Zombie{{Process: "p9", ParentPID: 1007, ParentName: "server"}}
	r.Profiles = []report.Profile{{Path: "/tmp/My Profile", Reason: "it is a link"}}
	r.Warnings = []string{"the job ran docker"}
	r.Evidence = report.Evidence{LostEvents: 3, Reasons: []string{"the ring was full"}}
	gate.Limits{MaxMemory: mib(300), MaxRenderer: mib(500), FailOnLeak: true}.Judge(r)
	return r
}

// Named is Troubled with one name in every place whose text a job or a file chooses.
func Named(name string) *report.Report {
	r := Troubled()
	r.Job.CI = &report.CI{System: name, Job: name}
	r.Job.DaemonClients = []string{name}
	r.Totals.PeakMemoryDoubts = []string{name}
	r.Containers = []report.Container{{
		ID: name, Name: &name, Engine: report.Docker, Client: "p0", Processes: 1, PeakMemoryBytes: mib(12),
		Started: true, Leaked: true,
	}}
	r.Profiles[0] = report.Profile{Path: name, Reason: name}
	r.Folded = []report.Folded{{Executable: name, Processes: 1}}
	r.Timeline[3].ByRole[name] = 300 * MiB
	r.Marks[1].Name = name + "2"
	for _, field := range []*string{
		&r.Source, &r.Job.ID, &r.Host.Name, &r.Warnings[0], &r.Evidence.Reasons[0], &r.Zombies[0].ParentName,
		&r.Leaks[0].Mark, &r.Leaks[0].Reason, (*string)(&r.Leaks[0].Outcome), &r.Marks[0].Name,
		&r.Processes[7].Container, (*string)(&r.Processes[3].Role),
	} {
		*field = name
	}
	for i := range r.Processes {
		p := &r.Processes[i]
		p.Mark, p.PeakMark = name, &name
		p.Program = &report.Program{Name: name, Executable: name, Script: name, Flags: []string{name}, Argv: []string{name}}
		p.Label = report.LabelFor(p.Role, p.Names())
	}
	gate.Limits{
		MaxMemory: mib(1), MaxRenderer: mib(1), FailOnLeak: true, FailOnCrash: true, RequireComplete: true,
	}.Judge(r)
	addCauses(r, name)
	r.Gates = append(r.Gates, report.Gate{Name: name, Verdict: report.Verdict(name), Message: name})
	return r
}

// Large is Clean with n more processes: the children of its root, or a chain.
func Large(n int, chain bool) *report.Report {
	r := Clean()
	for i := range n {
		id := len(r.Processes)
		parent := 0
		if chain {
			parent = id - 1
		}
		start := 8 * time.Second * time.Duration(i) / time.Duration(n)
		from, to := report.MillisOf(start), report.MillisOf(start+time.Millisecond)
		r.Processes = append(r.Processes, process(id, parent, "true", "", 1, from, to))
	}
	r.Totals.Processes += n
	return r
}
