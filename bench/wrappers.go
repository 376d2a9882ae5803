package main

import (
	"encoding/json"
	"errors"
	"os"

	"github.com/brood/brood/internal/report"
)

// This file has the tools that start the job themselves: brood, the psutil
// poller and GNU time.

// broodRun returns the start of a `brood run` command line. That command fails if it loses an
// event or cannot use BPF.
func (e *env) broodRun(flags ...string) []string {
	return append(append(e.brood("run", "--source", "bpf", "--require-complete"), flags...), "--")
}

// sources are the values of --source with which brood tracks a job itself.
var sources = []string{"bpf", "procfs"}

func (e *env) reportFile() string { return e.file("report.json") }

// broodWithReport returns the start of a `brood run` command line that writes the reportFile.
func (e *env) broodWithReport(source string) []string {
	return e.brood("run", "--source", source, "--json", e.reportFile(), "--")
}

// reportOf runs a command line that has broodWithReport in it.
func (e *env) reportOf(args []string) (*report.Report, error) {
	if err := e.execute(args...); err != nil {
		return nil, err
	}
	return report.Load(e.reportFile())
}

// underBrood runs a trial under brood, whose summary goes to a file.
func (e *env) underBrood(t trial, flags ...string) (measurement, error) {
	t.tool = e.broodRun(flags...)
	m, err := e.run(t)
	if err == nil && m.programs == 0 {
		err = errors.New("brood held no BPF program, so its cost is unknown")
	}
	return m, err
}

// underBroodReport also writes and returns brood's JSON report.
func (e *env) underBroodReport(t trial) (measurement, *report.Report, error) {
	m, err := e.underBrood(t, "--json", e.reportFile())
	if err != nil {
		return m, nil, err
	}
	r, err := report.Load(e.reportFile())
	return m, r, err
}

// underBroodJSON is like underBroodReport, but returns only the report's totals.
func (e *env) underBroodJSON(t trial) (measurement, report.Totals, error) {
	m, r, err := e.underBroodReport(t)
	if err != nil {
		return m, report.Totals{}, err
	}
	return m, r.Totals, nil
}

// pollerResult is what peers/poller.py found.
type pollerResult struct {
	Processes   int     `json:"processes"`
	PeakRSS     uint64  `json:"peak_rss_bytes"`
	PeakPrivate uint64  `json:"peak_private_bytes"`
	PeakPSS     uint64  `json:"peak_pss_bytes"`
	Seconds     float64 `json:"seconds"`
}

// python is Debian's Python, which has psutil. Another one may come first on PATH.
const python = "/usr/bin/python3"

func (e *env) poller(mode string) []string {
	return []string{python, "bench/peers/poller.py", mode, e.file("polled.json")}
}

func (e *env) readPollerResult() (found pollerResult, err error) {
	data, err := os.ReadFile(e.file("polled.json"))
	if err == nil {
		err = json.Unmarshal(data, &found)
	}
	return found, err
}

func (e *env) underPoller(t trial) (measurement, pollerResult, error) { return e.poll("run", t) }

func (e *env) underPSSPoller(t trial) (measurement, pollerResult, error) { return e.poll("pss", t) }

func (e *env) poll(mode string, t trial) (measurement, pollerResult, error) {
	t.tool = e.poller(mode)
	t.isolate = true
	m, err := e.run(t)
	if err != nil {
		return m, pollerResult{}, err
	}
	found, err := e.readPollerResult()
	return m, found, err
}

func (e *env) gnuTime() []string { return []string{"/usr/bin/time", "-f", "%M", "-o", e.file("time")} }

// readMaxRSS returns what GNU time found: the peak RSS of the largest single process.
func (e *env) readMaxRSS() (uint64, error) {
	kib, err := readSingleNumber(e.file("time"))
	return kib << 10, err
}

func (e *env) underTime(t trial) (measurement, uint64, error) {
	t.tool = e.gnuTime()
	m, err := e.run(t)
	if err != nil {
		return m, 0, err
	}
	peak, err := e.readMaxRSS()
	return m, peak, err
}
