package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/brood/brood/internal/adapter"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit/suite"
	"github.com/brood/brood/internal/view/digest"
)

// silence counts what brood wrongly says of jobs that pass, or that fail for a plain reason of their own.
// It prints each, and with -keep it also prints every summary.
func silence(e *env) ([]figure, error) {
	archive, err := txtar.ParseFile("bench/work/silence.txtar")
	if err != nil {
		return nil, err
	}
	var runs, failures, wrong, misplaced int
	for _, job := range quietJobs {
		p, err := e.newQuietProject(job, archive)
		if err != nil {
			return nil, err
		}
		for _, run := range job.runs {
			r, err := e.runQuietly(p, run)
			if err != nil {
				return nil, err
			}
			runs++
			if run.status != 0 {
				failures++
			}
			for _, claim := range wrongClaims(r) {
				wrong++
				fmt.Fprintf(os.Stderr, "%s, %s, status %d: %s\n", job.dir, run.command, run.status, claim)
			}
			if process, test := originOf(r); process != run.process || !strings.HasSuffix(test, run.test) {
				misplaced++
				fmt.Fprintf(os.Stderr, "%s, %s: began in %q, test %q\n", job.dir, run.command, process, test)
			}
		}
	}
	return []figure{
		count("Runs", runs),
		count("Runs that fail", failures),
		count("Causes, limits and deaths wrongly given", wrong).always(0),
		count("Failures traced to another process or test", misplaced).always(0),
	}, nil
}

// wrongClaims returns every death, limit and cause in the report of a quiet job.
func wrongClaims(r *report.Report) (claims []string) {
	index := r.Index()
	for _, d := range r.Deaths {
		p := index.Process(d.Process)
		claims = append(claims, p.Title()+" "+d.How(p))
	}
	for _, l := range r.Limits {
		claims = append(claims, fmt.Sprintf("%s was refused %s: %s", index.Process(l.Process).Title(), l.Resource, l.Detail))
	}
	for _, e := range digest.Failure(r) {
		if e.Label == "Cause" || r.Failure.After != "" {
			claims = append(claims, e.Words())
		}
	}
	return claims
}

func originOf(r *report.Report) (process, test string) {
	if r.Failure == nil {
		return "", ""
	}
	return r.Index().Process(r.Failure.Process).Title(), r.Failure.Mark
}

func (e *env) newQuietProject(job quietJob, archive *txtar.Archive) (p project, err error) {
	if slices.ContainsFunc(adapter.All, func(a adapter.Adapter) bool { return a.Harness == job.dir }) {
		var plan suite.Plan
		if plan, err = planWithBrowser(job.dir, 1, nil); err == nil {
			p, err = e.newProject(plan)
		}
	} else {
		p.dir, err = os.MkdirTemp(e.scratch, job.dir)
	}
	if err != nil {
		return p, err
	}
	for _, file := range archive.Files {
		if name, isOurs := strings.CutPrefix(file.Name, job.dir+"/"); isOurs {
			path := filepath.Join(p.dir, name)
			err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, file.Data, 0o644))
		}
	}
	if err != nil {
		return p, err
	}
	return p, e.execute(append(e.inQuietProject(p), "sh", "-c", job.setUp)...)
}

// inQuietProject returns the start of a command line that runs in a project, with a loopback and no other network.
func (e *env) inQuietProject(p project) []string {
	return []string{
		"unshare", "--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh", "env", "-C", p.dir,
		"BROOD=" + e.binary, "HARNESS=" + strings.Join(p.command, " "), "GOTOOLCHAIN=local", "GOFLAGS=-trimpath",
		"npm_config_offline=true", "npm_config_audit=false", "npm_config_update_notifier=false",
		"npm_config_cache=" + e.file("npm"),
	}
}

// runQuietly returns an error unless the job has the status that it was meant to have.
func (e *env) runQuietly(p project, run quietRun) (*report.Report, error) {
	args := e.inQuietProject(p)
	if run.fails {
		args = append(args, "FAIL=1")
	}
	cmd := e.command(slices.Concat(args, e.broodWithReport("bpf"), []string{"sh", "-c", "exec " + run.command})...)
	output, err := cmd.CombinedOutput()
	if _, hasRun := errors.AsType[*exec.ExitError](err); err != nil && !hasRun {
		return nil, err
	}
	if status := cmd.ProcessState.ExitCode(); status != run.status {
		return nil, fmt.Errorf("%s exited %d, want %d\n%s", run.command, status, run.status, output)
	}
	if e.keep != "" {
		fmt.Fprintf(os.Stderr, "$ %s\n%s\n", run.command, output)
	}
	r, err := report.Load(e.reportFile())
	if err == nil && (r.Limits == nil || !r.Evidence.Complete) {
		err = fmt.Errorf("%s: brood could not see all, so its silence proves nothing", run.command)
	}
	return r, err
}
