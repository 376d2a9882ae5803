package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/brood/brood/internal/report"
)

// This file has the tools that start the job themselves: brood, the psutil
// poller and GNU time.

// broodRun fails if brood lost an event, or would fall back to polling.
func (l *lab) broodRun(flags ...string) []string {
	return append(append(l.brood("run", "--source", "bpf", "--require-complete"), flags...), "--")
}

// underBrood has brood write its summary to a file.
func (l *lab) underBrood(t trial, flags ...string) (outcome, error) {
	t.tool = l.broodRun(flags...)
	o, err := l.run(t)
	if err == nil && o.programs == 0 {
		err = errors.New("brood held no BPF program, so its cost is unknown")
	}
	return o, err
}

// underBroodReport has it write its report as well.
func (l *lab) underBroodReport(t trial, flags ...string) (outcome, *report.Report, error) {
	path := l.file("report.json")
	o, err := l.underBrood(t, append(flags, "--json", path)...)
	if err != nil {
		return o, nil, err
	}
	r, err := report.Load(path)
	return o, r, err
}

// underBroodJSON keeps only the totals of that report.
func (l *lab) underBroodJSON(t trial) (outcome, report.Totals, error) {
	o, r, err := l.underBroodReport(t)
	if err != nil {
		return o, report.Totals{}, err
	}
	return o, r.Totals, nil
}

// polled is what peers/poller.py found.
type polled struct {
	Processes   int     `json:"processes"`
	PeakRSS     uint64  `json:"peak_rss_bytes"`
	PeakPrivate uint64  `json:"peak_private_bytes"`
	PeakPSS     uint64  `json:"peak_pss_bytes"`
	Seconds     float64 `json:"seconds"`
}

// python is Debian's, which has psutil, whatever PATH has first.
const python = "/usr/bin/python3"

func (l *lab) poller(mode string) []string {
	return []string{python, "bench/peers/poller.py", mode, l.file("polled.json")}
}

func (l *lab) readPolled() (found polled, err error) {
	data, err := os.ReadFile(l.file("polled.json"))
	if err == nil {
		err = json.Unmarshal(data, &found)
	}
	return found, err
}

func (l *lab) underPoller(t trial) (outcome, polled, error) { return l.poll("run", t) }

func (l *lab) underPSSPoller(t trial) (outcome, polled, error) { return l.poll("pss", t) }

func (l *lab) poll(mode string, t trial) (outcome, polled, error) {
	t.tool, t.isolate = l.poller(mode), true
	o, err := l.run(t)
	if err != nil {
		return o, polled{}, err
	}
	found, err := l.readPolled()
	return o, found, err
}

func (l *lab) gnuTime() []string { return []string{"/usr/bin/time", "-f", "%M", "-o", l.file("time")} }

// readMaxRSS returns what GNU time found: the peak of the largest one process.
func (l *lab) readMaxRSS() (uint64, error) {
	data, err := os.ReadFile(l.file("time"))
	if err != nil {
		return 0, err
	}
	kib, err := strconv.ParseUint(strings.TrimSpace(string(data)), 10, 54)
	if err != nil {
		return 0, fmt.Errorf("read GNU time's output: %w", err)
	}
	return kib << 10, nil
}

func (l *lab) underTime(t trial) (outcome, uint64, error) {
	t.tool = l.gnuTime()
	o, err := l.run(t)
	if err != nil {
		return o, 0, err
	}
	peak, err := l.readMaxRSS()
	return o, peak, err
}
