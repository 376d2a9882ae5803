package main

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/sizing"
	"github.com/brood/brood/internal/testkit/suite"
)

// basisWorkers is the number of workers in the run that the predictions are made from.
const basisWorkers = 2

// predictedPeaks compares the peak on four workers with what a run on two predicts for it.
func predictedPeaks(e *env) (figures []figure, err error) {
	const more = 4
	for _, harness := range []string{"playwright", "jest"} {
		reports := map[int]*report.Report{}
		for _, workers := range []int{basisWorkers, more} {
			plan, err := planWithBrowser(harness, workers, suite.Uniform(8, 3, suite.Test{Takes: 60, Millis: 500}))
			if err != nil {
				return nil, err
			}
			r, err := e.runSuite(plan)
			if err != nil {
				return nil, err
			}
			if r.Workers == nil || r.Workers.Count != workers {
				return nil, fmt.Errorf("%s on %d workers: the report has %+v", harness, workers, r.Workers)
			}
			reports[workers] = r
		}
		figures = append(figures, comparePeaks(harness, reports[basisWorkers], reports[more], more)...)
	}
	return figures, nil
}

// comparePeaks holds a prediction for more workers to the target. One for fewer is only shown, since a harness can run
// a single worker in its own process.
func comparePeaks(name string, basis, actual *report.Report, workers int) []figure {
	const mostExcess = 20
	measured := *actual.Totals.PeakMemoryBytes
	above := excess(name+": predicted, above that", basis.PeakWith(workers), measured)
	if workers > basisWorkers {
		above.Target = &target{Text: "0 to " + above.format(mostExcess), High: mostExcess}
	}
	return []figure{mebibytes(name+": measured peak", measured), above}
}

// sizeOfSuite runs the suite of -suite on several numbers of workers. It compares them with what brood size advises
// for this machine from the run on two.
func sizeOfSuite(e *env) (figures []figure, err error) {
	if e.suite == "" || e.suiteCommand == "" {
		return nil, errors.New("name a suite with -suite DIR and -suite-command COMMAND")
	}
	cpus := runtime.NumCPU()
	counts := []int{1, basisWorkers, max(cpus-1, 1), cpus, cpus + 1, 2 * cpus}
	slices.Sort(counts)
	counts = slices.Compact(counts)
	reports := map[int]*report.Report{}
	var steps []func() error
	for _, workers := range counts {
		steps = append(steps, func() (err error) {
			reports[workers], err = e.runOwnSuite(workers)
			return err
		})
	}
	if err := e.runRotated(steps...); err != nil {
		return nil, err
	}
	basis := reports[basisWorkers]
	runner := sizing.Runner{MemoryBytes: basis.Host.RoomBytes, CPUs: basis.CPU.Available}
	advised := sizing.Advise([]sizing.Run{{Report: basis}}, runner).Workers
	if advised == nil {
		return nil, fmt.Errorf("no advice follows from the workers %+v", basis.Workers)
	}
	fastest := slices.MinFunc(counts, func(a, b int) int {
		return cmp.Compare(reports[a].Job.Duration, reports[b].Job.Duration)
	})
	figures = []figure{
		count("advised workers", *advised), count("fastest workers", fastest),
		count("advised less fastest", *advised-fastest).within(1),
	}
	if r := reports[*advised]; r != nil {
		took, least := r.Job.Duration.Duration(), reports[fastest].Job.Duration.Duration()
		figures = append(figures, excess("advised, slower than the fastest", took, least))
	}
	for _, workers := range counts {
		name := "on " + strconv.Itoa(workers)
		figures = append(figures, millis(name+": wall time", reports[workers].Job.Duration.Duration()))
		if workers != basisWorkers {
			figures = append(figures, comparePeaks(name, basis, reports[workers], workers)...)
		}
	}
	return figures, nil
}

func (e *env) runOwnSuite(workers int) (*report.Report, error) {
	inSuite := []string{"env", "-C", e.suite, "WORKERS=" + strconv.Itoa(workers)}
	return e.reportOf(slices.Concat(inSuite, e.broodWithReport("bpf"), []string{"sh", "-c", e.suiteCommand}))
}
