package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"

	"github.com/brood/brood/internal/text"
)

// WriteJSON writes the report with one entry of each list on a line. It makes
// no copy of the lists. The text is safe to show in a terminal or a CI log.
func WriteJSON(w io.Writer, r *Report) error {
	e := &encoder{out: bufio.NewWriterSize(w, 64<<10), separator: "{\n"}
	evidence := r.Evidence
	evidence.Reasons = orEmpty(evidence.Reasons)
	job := r.Job
	if job.Stopped != nil {
		stopped := *job.Stopped
		stopped.Marks = orEmpty(stopped.Marks)
		stopped.Running = orEmpty(stopped.Running)
		job.Stopped = &stopped
	}

	e.field("schema", r.Schema)
	e.field("source", r.Source)
	e.field("evidence", evidence)
	e.field("warnings", orEmpty(r.Warnings))
	e.field("job", job)
	e.field("host", r.Host)
	e.field("totals", r.Totals)
	e.field("cpu", r.CPU)
	writeList(e, "gates", r.Gates, appendGate)
	writeList(e, "at_peak", r.AtPeak, appendJSON)
	writeList(e, "at_memory_peak", r.AtMemoryPeak, appendJSON)
	writeList(e, "browsers", r.Browsers, appendJSON)
	writeListOrNull(e, "containers", r.Containers)
	writeList(e, "marks", r.Marks, appendJSON)
	e.field("workers", r.Workers)
	if r.WorkersUnknown != "" {
		e.field("workers_unknown", r.WorkersUnknown)
	}
	writeList(e, "stuck", r.Stuck, appendJSON)
	e.field("failure", r.Failure)
	writeListOrNull(e, "limits", r.Limits)
	writeList(e, "deaths", r.Deaths, appendJSON)
	writeList(e, "leaks", r.Leaks, appendLeak)
	writeList(e, "zombies", r.Zombies, appendJSON)
	writeList(e, "profiles", r.Profiles, appendJSON)
	e.field("resolution", r.Resolution)
	e.field("cost", r.Cost)
	writeList(e, "timeline", r.Timeline, appendSample)
	writeList(e, "cpu_timeline", r.CPUTimeline, appendJSON)
	writeList(e, "folded", r.Folded, appendJSON)
	writeList(e, "processes", r.Processes, appendProcess)
	e.write([]byte("\n}\n"))
	if e.err != nil {
		return e.err
	}
	return e.out.Flush()
}

// encoder writes the fields of one object, and keeps the first error.
type encoder struct {
	out       *bufio.Writer
	separator string
	err       error
}

func (e *encoder) write(data []byte) {
	if e.err == nil {
		_, e.err = e.out.Write(data)
	}
}

func (e *encoder) key(name string) {
	e.write(fmt.Appendf(nil, "%s  %q: ", e.separator, name))
	e.separator = ",\n"
}

func (e *encoder) check(name string, err error) {
	if err != nil && e.err == nil {
		e.err = fmt.Errorf("encode %s: %w", name, err)
	}
}

func (e *encoder) field(name string, value any) {
	data, err := json.MarshalIndent(value, "  ", "  ")
	e.check(name, err)
	e.key(name)
	e.write(text.AppendSafeJSON(nil, data))
}

func writeList[T any](e *encoder, name string, list []T, appendEntry func([]byte, *T) ([]byte, error)) {
	e.key(name)
	if len(list) == 0 {
		e.write([]byte("[]"))
		return
	}
	var line []byte
	opening := "[\n    "
	for i := 0; i < len(list) && e.err == nil; i++ {
		var err error
		line, err = appendEntry(append(line[:0], opening...), &list[i])
		e.check(name, err)
		e.write(line)
		opening = ",\n    "
	}
	e.write([]byte("\n  ]"))
}

// writeListOrNull is for a list that is nil if it is unknown.
func writeListOrNull[T any](e *encoder, name string, list []T) {
	if list == nil {
		e.field(name, nil)
	} else {
		writeList(e, name, list, appendJSON)
	}
}

func appendJSON[T any](b []byte, value *T) ([]byte, error) {
	data, err := json.Marshal(value)
	return text.AppendSafeJSON(b, data), err
}

func appendGate(b []byte, original *Gate) ([]byte, error) {
	gate := *original
	gate.Processes = orEmpty(gate.Processes)
	return appendJSON(b, &gate)
}

func appendLeak(b []byte, original *Leak) ([]byte, error) {
	leak := *original
	leak.Members = orEmpty(leak.Members)
	return appendJSON(b, &leak)
}

func appendSample(b []byte, original *Sample) ([]byte, error) {
	sample := *original
	if sample.ByRole == nil {
		sample.ByRole = map[string]uint64{}
	}
	return appendJSON(b, &sample)
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
