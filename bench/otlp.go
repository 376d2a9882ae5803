package main

import (
	"fmt"
	"os"

	"github.com/brood/brood/internal/testkit/otlptest"
)

// sendManyTests measures `brood report --otlp` on the report of a large suite. Its CPU time includes reading the file.
func sendManyTests(e *env) (figures []figure, err error) {
	tests := e.sized(20_000)
	path := e.file("suite.json")
	run := e.brood("run", "--source", "bpf", "--json", path, "--", "sh", "-c", suiteScript, fmt.Sprint(tests))
	if err := e.execute(run...); err != nil {
		return nil, err
	}
	for _, compression := range []string{"none", "gzip"} {
		receiver := otlptest.Start(nil)
		cmd := e.command(append(e.gnuTime(), e.brood("report", "--quiet", "--otlp", path)...)...)
		cmd.Env = []string{receiver.Variable(), "OTEL_EXPORTER_OTLP_COMPRESSION=" + compression}
		output, err := cmd.CombinedOutput()
		receiver.Close()
		if err != nil {
			return nil, fmt.Errorf("brood report: %w\n%s", err, output)
		}
		peakRSS, err := e.readMaxRSS()
		if err != nil {
			return nil, err
		}
		received := receiver.Received()
		var largest int64
		for _, request := range received.Requests {
			largest = max(largest, request.ContentLength)
		}
		label := "compression " + compression + ": "
		figures = append(figures,
			millis(label+"CPU", cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()).atMost(1000),
			mebibytes(label+"peak RSS", peakRSS),
			mebibytes(label+"the largest request", uint64(largest)),
			count(label+"tests dropped", tests-len(otlptest.OfKind(received.Spans, "test"))).always(0))
	}
	return figures, nil
}

// maxGrowthByOTLP is what the code behind --otlp may cost a brood that runs without the flag, in percent.
const maxGrowthByOTLP = 5

// startWithoutOTLP takes a base from before --otlp, such as commit 1bc4daf.
func startWithoutOTLP(e *env) (figures []figure, err error) {
	// Most of the RSS is the binary's own pages, and how many of those are mapped depends on how the file was written.
	if e.binary, err = e.copyProgram(e.binary, "brood-new"); err != nil {
		return nil, err
	}
	if e.base, err = e.copyProgram(e.base, "brood-old"); err != nil {
		return nil, err
	}
	for _, name := range []string{"run", "version"} {
		ours, base, err := againstBase(e, func(e *env) (startCost, error) {
			if name == "run" {
				return e.startCostOf(append(e.broodRun(), "/bin/true"))
			}
			return e.startCostOf(e.brood(name))
		})
		if err != nil {
			return nil, err
		}
		label := "`brood " + name + "`: "
		figures = append(figures,
			millis(label+"time", ours.wall),
			excess(label+"growth of the time", ours.wall, base.wall).atMost(maxGrowthByOTLP),
			excess(label+"growth of the CPU", ours.cpu, base.cpu).atMost(maxGrowthByOTLP),
			mebibytes(label+"peak RSS", ours.peakRSS),
			excess(label+"growth of the peak RSS", ours.peakRSS, base.peakRSS).atMost(maxGrowthByOTLP))
	}
	return figures, nil
}

// copyProgram returns the path of a copy in the scratch directory, which only the first round makes.
func (e *env) copyProgram(path, name string) (string, error) {
	if _, err := os.Stat(e.file(name)); err == nil {
		return e.file(name), nil
	}
	return e.file(name), e.execute("cp", path, e.file(name))
}
