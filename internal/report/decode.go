package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

const howToMake = "`brood run --json FILE` writes one"

// decoder reads a report entry by entry, so that the text is never held whole.
type decoder struct {
	*json.Decoder
	report Report
	seen   map[string]bool
	// misfit is the first value of a wrong type. It waits for the schema, which
	// may come last and be the true cause.
	misfit error
}

func decode(source io.Reader) (*Report, error) {
	d := &decoder{Decoder: json.NewDecoder(source), seen: map[string]bool{}}
	first, err := d.Token()
	_, garbled := errors.AsType[*json.SyntaxError](err)
	switch {
	case errors.Is(err, io.EOF):
		return nil, errors.New("not a brood report: it is empty; " + howToMake)
	case garbled, err == nil && first != json.Delim('{'):
		return nil, errors.New("not a brood report: it does not start with a JSON object; " + howToMake)
	case err == nil:
		err = d.fields()
	}
	if err != nil {
		return nil, d.explain(err)
	}
	if !d.seen["schema"] {
		return nil, errors.New(`not a brood report: it has no "schema"; ` + howToMake)
	}
	if d.misfit != nil {
		return nil, fmt.Errorf("the report is damaged: %w", d.misfit)
	}
	for _, name := range []string{"evidence", "totals", "processes"} {
		if !d.seen[name] {
			return nil, fmt.Errorf("the report is damaged: it has no %q", name)
		}
	}
	return &d.report, d.end()
}

func (d *decoder) end() error {
	end := d.InputOffset()
	_, err := d.Token()
	_, garbled := errors.AsType[*json.SyntaxError](err)
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case err == nil, garbled, errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("trailing data follows the report after byte %d: a file holds one report and nothing else", end)
	}
	return err
}

func (d *decoder) explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the report is truncated: its JSON ends unexpectedly; copy or download it again")
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("the report is damaged: invalid JSON after byte %d: %w", d.InputOffset(), err)
	}
	return err
}

func (d *decoder) fields() error {
	for d.More() {
		key, err := d.Token()
		if err != nil {
			return err
		}
		name, _ := key.(string)
		if err := d.field(name); err != nil {
			return err
		}
	}
	_, err := d.Token()
	return err
}

func (d *decoder) field(name string) error {
	r := &d.report
	switch name {
	case "schema":
		if err := d.value(name, &r.Schema); err != nil {
			return err
		}
		return checkSchema(r.Schema)
	case "source":
		return d.value(name, &r.Source)
	case "evidence":
		return d.value(name, &r.Evidence)
	case "job":
		return d.job()
	case "host":
		return d.value(name, &r.Host)
	case "totals":
		return d.value(name, &r.Totals)
	case "resolution":
		return d.value(name, &r.Resolution)
	case "cost":
		return d.value(name, &r.Cost)
	}
	return d.listField(name)
}

// job also takes the start as tools that know dates write it back.
func (d *decoder) job() error {
	job := struct {
		*Job
		StartedAt string `json:"started_at"`
	}{Job: &d.report.Job}
	if err := d.value("job", &job); err != nil || job.StartedAt == "" {
		return err
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		if at, err := time.Parse(layout, strings.Replace(job.StartedAt, " ", "T", 1)); err == nil {
			d.report.Job.StartedAt = at.UTC()
			return nil
		}
	}
	d.note("job.started_at", errors.New("not a time with a zone, such as 2026-01-02T15:04:05Z"))
	return nil
}

func (d *decoder) listField(name string) error {
	r := &d.report
	switch name {
	case "warnings":
		return decodeList(d, name, &r.Warnings)
	case "gates":
		return decodeList(d, name, &r.Gates)
	case "at_peak":
		return decodeList(d, name, &r.AtPeak)
	case "browsers":
		return decodeList(d, name, &r.Browsers)
	case "marks":
		return decodeList(d, name, &r.Marks)
	case "leaks":
		return decodeList(d, name, &r.Leaks)
	case "zombies":
		return decodeList(d, name, &r.Zombies)
	case "profiles":
		return decodeList(d, name, &r.Profiles)
	case "timeline":
		return decodeList(d, name, &r.Timeline)
	case "folded":
		return decodeList(d, name, &r.Folded)
	case "processes":
		return decodeList(d, name, &r.Processes)
	}
	return d.Decode(&ignored{})
}
