package reap

import (
	"slices"
	"time"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
)

const (
	maxAsked = 8
	// searchTimeout is for reading the candidates, whose programs may be on a dead mount.
	searchTimeout = 2 * time.Second
	// answerTimeout is for one process, and stacksTimeout for all that live on.
	answerTimeout = 2 * time.Second
	stacksTimeout = 4 * time.Second
)

// StackRequest has a [Termination] first ask processes for their stacks. The zero value asks none.
type StackRequest struct {
	// Candidates has the most telling first. One is asked only if it is about to be terminated, and is known to
	// answer.
	Candidates []*report.Process
	// File may be nil.
	File *StackFile
	// OnAsk is called before a process is asked. If isFatal is set, the process will exit.
	OnAsk func(p *report.Process, isFatal bool)
	// OnAnswer gets what an adapter has written, which is empty if it did not answer. Other processes print their
	// stacks themselves.
	OnAnswer func(p *report.Process, stacks string)
}

// question is how one process is asked. It has no signal if the process polls the file.
type question struct {
	process *report.Process
	program.StackSignal
	usesFile bool
}

func (q question) id() process.ID { return processID(q.process) }

func processID(p *report.Process) process.ID { return process.ID{PID: p.PID, StartTicks: p.StartTicks} }

// askForStacks asks one process after the other, so that their lines do not mix.
func (k *killer) askForStacks(r *report.Report, request StackRequest) {
	if len(request.Candidates) == 0 {
		return
	}
	k.scan()
	index := r.Index()
	questions := k.findQuestions(request)
	deadline := time.Now().Add(stacksTimeout)
	var fatal []question
	mayAnswerLate := false
	for _, q := range questions {
		timeout := min(answerTimeout, time.Until(deadline))
		switch {
		case q.IsFatal:
			fatal = append(fatal, q)
		case timeout <= 0, q.usesFile && mayAnswerLate:
		case q.usesFile:
			// A late answer to a signal would be taken for the next process's.
			mayAnswerLate = !k.askAdapter(q, request, timeout) && q.Number != 0
		default:
			k.askJVM(withAncestors(index, q.process), q, request, timeout)
		}
	}
	if len(fatal) > 0 {
		k.askGoTests(r, fatal, request)
	}
}

// findQuestions only reads, so that it can be abandoned.
func (k *killer) findQuestions(request StackRequest) (questions []question) {
	candidates := slices.DeleteFunc(slices.Clone(request.Candidates), func(p *report.Process) bool {
		t := k.running[processID(p)]
		return t == nil || t.signalErr != nil
	})
	found := make(chan question, len(candidates))
	go func() {
		defer close(found)
		for _, p := range candidates {
			if q, ok := findQuestion(p, request.File); ok {
				found <- q
			}
		}
	}()
	timeout := time.After(searchTimeout)
	for len(questions) < maxAsked {
		select {
		case q, more := <-found:
			if !more {
				return questions
			}
			questions = append(questions, q)
		case <-timeout:
			return questions
		}
	}
	return questions
}

func findQuestion(p *report.Process, file *StackFile) (q question, found bool) {
	q.process = p
	err := process.With(q.id(), func(dir process.Dir) error {
		stat, err := dir.Stat()
		if err != nil || stat.State == 'T' || stat.State == 't' { // A suspended process could not answer.
			return err
		}
		if !file.isOpenIn(dir) {
			q.StackSignal, found = program.FindStackSignal(dir)
			return nil
		}
		q.usesFile = true
		caught, err := dir.CaughtSignals()
		if hasAdapterHandler(caught) {
			q.Number = adapterSignal
		}
		found = q.Number != 0 || !caught.Has(adapterSignal)
		return err
	})
	return q, found && err == nil
}

// askAdapter reports whether the process has answered.
func (k *killer) askAdapter(q question, request StackRequest, timeout time.Duration) bool {
	const quietTime = 50 * time.Millisecond
	file := request.File
	start := file.size()
	request.OnAsk(q.process, false)
	if file.request(q.process.PID) == nil && (q.Number == 0 || k.signal(k.running[q.id()], q.Number)) {
		awaitQuiet(timeout, quietTime, func() bool { return file.size() > start }, file.size)
	}
	_ = file.request(0) // If this fails, so does the next request.
	stacks := file.readFrom(start)
	request.OnAnswer(q.process, stacks)
	return stacks != ""
}
