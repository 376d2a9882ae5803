package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit/chromium"
	"github.com/brood/brood/internal/testkit/suite"
)

const hangSources = "bench/testdata/hangs"

// plantFiles says where in each harness's project a plant goes.
var plantFiles = map[string]string{
	"playwright": "orders.spec.cjs", "jest": "orders.test.cjs", "pytest": "test_orders.py", "go": "orders/orders_test.go",
}

// hangPorts has the variables by which the plants learn their ports.
type hangPorts map[string]string

// newHangPorts finds two free ports. On a third it stands in for a database outside the job, which never answers.
func newHangPorts() (ports hangPorts, stop func(), err error) {
	ports = hangPorts{}
	var listener net.Listener
	for _, name := range []string{"PORT", "SPARE_PORT", "DATABASE_PORT"} {
		if listener != nil {
			defer listener.Close()
		}
		if listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return nil, nil, err
		}
		ports[name] = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			defer client.Close()
		}
	}()
	return ports, func() { listener.Close() }, nil
}

// runPlant returns the summary of a timeout. On a slow machine it doubles the time until the hang has lasted a while.
func (e *env) runPlant(p plant, ports hangPorts) (string, error) {
	const leastHang = 4 * time.Second
	project, err := e.newPlantedProject(p, ports)
	if err != nil {
		return "", err
	}
	var output []byte
	for timeout := 10 * time.Second; timeout < 2*time.Minute; timeout *= 2 {
		run := e.brood("run", "--source", "bpf", "--json", e.reportFile(), "--timeout", timeout.String(), "--")
		cmd := e.command(slices.Concat(run, project.command)...)
		cmd.Dir = project.dir
		output, _ = cmd.CombinedOutput()
		if status := cmd.ProcessState.ExitCode(); status != 124 {
			return "", fmt.Errorf("status %d, and no timeout\n%s", status, output)
		}
		r, err := report.Load(e.reportFile())
		if err != nil {
			return "", err
		}
		stopped := r.Job.StartedAt.Add(r.Job.LastMoment().Duration())
		// A plant makes this file as it begins to hang.
		planted, err := os.Stat(filepath.Join(project.dir, "planted"))
		if err == nil && stopped.Sub(planted.ModTime()) >= leastHang {
			return summaryIn(output), e.keepReport(p.harness + "-" + p.kind + ".json")
		}
	}
	return "", fmt.Errorf("the suite has not reached its hang\n%s", output)
}

// summaryIn returns the output from the summary's headline on.
func summaryIn(output []byte) string {
	headline := max(bytes.LastIndex(output, []byte(" timed out after ")), 0)
	return string(output[bytes.LastIndexByte(output[:headline], '\n')+1:])
}

func (e *env) newPlantedProject(p plant, ports hangPorts) (project project, err error) {
	if project.dir, err = os.MkdirTemp(e.scratch, p.harness); err != nil {
		return project, err
	}
	in := func(name string) string { return filepath.Join(project.dir, name) }
	file := plantFiles[p.harness]
	modules, err := filepath.Abs(nodeModules)
	if err := errors.Join(err,
		os.CopyFS(project.dir, os.DirFS(filepath.Join(hangSources, p.harness))),
		os.CopyFS(in("tools"), os.DirFS(filepath.Join(hangSources, "tools"))),
		os.Rename(in("plants/"+p.kind+filepath.Ext(file)), in(file)),
		os.RemoveAll(in("plants")),
		os.Symlink(modules, in("node_modules")),
		e.execute(slices.Concat([]string{"env", "-C", project.dir}, e.brood("init", p.harness))...),
	); err != nil {
		return project, err
	}
	project.command = []string{"env"}
	for name, port := range ports {
		project.command = append(project.command, name+"="+port)
	}
	command, err := e.plantCommand(p, project.dir)
	project.command = append(project.command, command...)
	return project, err
}

// plantCommand returns the harness's command line, after any variables that it needs.
func (e *env) plantCommand(p plant, dir string) ([]string, error) {
	switch p.harness {
	case "playwright":
		browser, notFound := chromium.HeadlessShell.Find()
		launch, err := json.Marshal(map[string]any{"executablePath": browser, "args": chromium.OfflineFlags(os.Geteuid())})
		command := []string{"LAUNCH_OPTIONS=" + string(launch), "node_modules/.bin/playwright", "test"}
		return command, errors.Join(notFound, err)
	case "jest":
		if p.kind == "handle" { // Jest kills a worker that does not exit, so only one process can hang this way.
			return []string{"node_modules/.bin/jest", "--runInBand"}, nil
		}
		return []string{"node_modules/.bin/jest", "--no-cache", "--maxWorkers", "2"}, nil
	case "pytest":
		return []string{suite.Python, "-m", "pytest", "-q", "-p", "brood_marks", "-n", "2", "--dist=loadfile"}, nil
	}
	// The usual cache spares each run the standard library, and the build beforehand spares the timeout the rest.
	cache, _, err := e.timed("env", "-u", "XDG_CACHE_HOME", "go", "env", "GOCACHE")
	command := []string{
		"GOCACHE=" + strings.TrimSpace(string(cache)), "CGO_ENABLED=0",
		"go", "test", "-count=1", "-vet=off", "-toolexec", e.binary + " toolexec", "./...",
	}
	return command, errors.Join(err, e.execute(slices.Concat([]string{"env", "-C", dir}, command, []string{"-run=^$"})...))
}
