package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/brood/brood/internal/report"
)

const (
	testsInReport = 2000
	// Encoding a report takes longer than reading it, so a series draws from so many, and gives each its own identity.
	reportVariants = 61
)

// historyAtScale reads 1,500 reports from a folder, for a suite whose tests run in one process, and for one that starts
// a process for each. Ten times as many would fill 20 GB, so those come through named pipes.
func historyAtScale(e *env) (figures []figure, err error) {
	reports := e.sized(1500)
	for _, suite := range []struct{ label, test string }{{"", ":"}, {", with a process for each test", "/bin/true"}} {
		series, err := e.newReportSeries(suite.test)
		if err != nil {
			return nil, err
		}
		cpu, rss, err := e.historyOf(series, reports, false)
		if err != nil {
			return nil, err
		}
		label := "1,500 files" + suite.label
		figures = append(figures, mebibytes(label+": one report", uint64(len(series[0]))),
			millis(label+": CPU", cpu).atMost(10_000), mebibytes(label+": peak RSS", rss).atMost(300))
		if suite.label != "" {
			continue
		}
		few, _, err1 := e.historyOf(series, reports, true)
		many, rss, err2 := e.historyOf(series, 10*reports, true)
		if err := errors.Join(err1, err2); err != nil {
			return nil, err
		}
		figures = append(figures, millis("15,000 pipes: CPU", many),
			ratio("15,000 pipes: CPU, against 1,500", many, few).atMost(11),
			mebibytes("15,000 pipes: peak RSS", rss).under(1024))
	}
	return figures, nil
}

// reportSeries has the texts of one real report, with other figures for its tests in each.
type reportSeries [][]byte

// A series replaces these in each text.
var (
	anyStart = time.Date(2001, 2, 3, 4, 5, 6, 0, time.UTC)
	anyRun   = "run-to-be-replaced"
)

// newReportSeries runs a suite in which each test is a shell command. The figures of its tests are replaced by larger
// ones with noise, since figures that are too small to matter would not be searched.
func (e *env) newReportSeries(test string) (series reportSeries, err error) {
	script := strings.Replace(suiteScript, "say =passed", test+"; say =passed", 1)
	r, err := e.reportOf(append(e.broodWithReport("bpf"), "sh", "-c", script, strconv.Itoa(testsInReport)))
	if err != nil {
		return nil, err
	}
	if len(r.Marks) != testsInReport {
		return nil, fmt.Errorf("the report has %d tests", len(r.Marks))
	}
	r.Job.StartedAt = anyStart
	r.Job.CI = &report.CI{System: "github", PipelineRun: anyRun, Commit: anyRun, Branch: "main"}
	random := rand.New(rand.NewPCG(1, 2))
	for range reportVariants {
		for i := range r.Marks {
			noisy := func(usual int) float64 { return float64(usual) * (1 + 0.1*random.NormFloat64()) }
			m, span := &r.Marks[i], &r.Marks[i].Spans[0]
			m.GrewBytes = new(uint64(noisy((1 + i%100) << 20)))
			m.CPU = new(report.MillisOf(time.Duration(noisy(1+i) * 1e6)))
			m.Duration = new(report.MillisOf(time.Duration(noisy(2+2*i) * 1e6)))
			span.GrewBytes, span.CPU, span.Duration = m.GrewBytes, m.CPU, m.Duration
		}
		var text bytes.Buffer
		if err := report.WriteJSON(&text, r); err != nil {
			return nil, err
		}
		series = append(series, text.Bytes())
	}
	return series, nil
}

// write saves reports in a random order of their starts, as the names of files rarely sort by time.
func (s reportSeries) write(ctx context.Context, paths []string) error {
	random := rand.New(rand.NewPCG(3, 4))
	for i, run := range random.Perm(len(paths)) {
		started := anyStart.Add(time.Duration(run) * time.Minute)
		text := s[random.IntN(len(s))]
		const headBytes = 4096
		head := bytes.ReplaceAll(text[:headBytes], []byte(anyRun), fmt.Appendf(nil, "%040x", run))
		head = bytes.Replace(head, []byte(anyStart.Format(time.RFC3339)), []byte(started.Format(time.RFC3339)), 1)
		if err := os.WriteFile(paths[i], append(head, text[headBytes:]...), 0o644); err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
	}
	return nil
}

// historyOf measures `brood history` with all of its outputs.
func (e *env) historyOf(series reportSeries, reports int, asPipes bool) (cpu time.Duration, rss uint64, err error) {
	dir, err := os.MkdirTemp(e.scratch, "")
	if err != nil {
		return 0, 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	paths := make([]string, reports)
	for i := range paths {
		paths[i] = filepath.Join(dir, strconv.Itoa(i)+".json")
	}
	inputs := []string{dir}
	written := make(chan error, 1)
	if asPipes {
		inputs = paths
		for _, path := range paths {
			if err := syscall.Mkfifo(path, 0o600); err != nil {
				return 0, 0, err
			}
		}
		go func() { written <- series.write(e.ctx, paths) }()
	} else {
		written <- series.write(e.ctx, paths)
	}
	args := e.brood("history", "--json", e.file("history.json"), "--html", e.file("history.html"),
		"--markdown", e.file("history.md"))
	cmd := e.command(append(args, inputs...)...)
	if err := cmd.Start(); err != nil {
		return 0, 0, err
	}
	// The peak in rusage would be that of this program, which holds the series, if that is higher.
	for ended := false; !ended && err == nil; ended, err = hasEnded(cmd.Process.Pid, syscall.WNOHANG) {
		peakKiB, _ := readNumber(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid), "VmHWM:") // A zombie has none.
		rss = max(rss, peakKiB<<10)
		time.Sleep(2 * time.Millisecond)
	}
	if err := errors.Join(err, cmd.Wait()); err != nil {
		return 0, 0, fmt.Errorf("brood history: %w", err)
	}
	document, err := os.ReadFile(e.file("history.json"))
	if err := errors.Join(err, <-written); err != nil {
		return 0, 0, err
	}
	_, err = onlyJob(document, reports)
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), rss, err
}
