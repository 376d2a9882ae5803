package report

import (
	"encoding/json"
	"math"
	"strconv"

	"github.com/brood/brood/internal/text"
)

// appendProcess appends the same bytes as appendJSON, in a fraction of the time.
// On a job of many forks, encoding the processes is much of brood's own cost.
func appendProcess(b []byte, p *Process) ([]byte, error) {
	o := object(b).key(`{"id":`).str(p.ID).
		key(`,"pid":`).integer(&p.PID).
		key(`,"start_ticks":`).unsigned(&p.StartTicks)
	if p.NamespacePID != 0 {
		o = o.key(`,"namespace_pid":`).integer(&p.NamespacePID)
	}
	o = o.key(`,"parent":`).reference(p.Parent).
		key(`,"browser":`).reference(p.Browser).
		key(`,"role":`).role(p.Role).
		optional(`,"container":`, p.Container).
		program(p.Program).
		optional(`,"mark":`, p.Mark)
	if p.PeakMark != nil {
		o = o.key(`,"peak_mark":`).str(*p.PeakMark)
	}
	o = o.key(`,"started_ms":`).millis(&p.Started).
		key(`,"cpu_ms":`).millis(p.CPU).
		key(`,"cpu_wait_ms":`).millis(p.CPUWait).
		key(`,"starved_ms":`).millis(p.Starved).
		key(`,"pace":`).reference((*string)(p.Pace)).
		key(`,"peak_rss_bytes":`).unsigned(p.PeakRSSBytes).
		key(`,"peak_private_bytes":`).unsigned(p.PeakPrivateBytes).
		flag(`,"adopted":true`, p.Adopted).
		flag(`,"parent_inferred":true`, p.ParentInferred).
		flag(`,"crashed":true`, p.Crashed).
		key(`,"leaked":`).boolean(&p.Leaked).
		flag(`,"kept":true`, p.Kept)
	var err error
	if p.Now != nil { // Few processes are alive, so this needs no speed.
		o, err = appendJSON(o.key(`,"now":`), p.Now)
	}
	return o.key(`,"exit":`).exit(p.Exit).key(`}`), err
}

// object is a JSON object that is being written. Its methods write null for a nil value.
type object []byte

func (o object) key(literal string) object { return append(o, literal...) }
func (o object) null() object              { return append(o, "null"...) }

// str appends a JSON string. Nearly all need no escape.
func (o object) str(s string) object {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' || c == '#' || c == '<' || c == '>' || c == '&' {
			encoded, _ := json.Marshal(s) // a string cannot fail
			return text.AppendSafeJSON(o, encoded)
		}
	}
	return append(append(append(o, '"'), s...), '"')
}

func (o object) program(p *Program) object {
	if p == nil {
		return o
	}
	o = o.optional(`,"label":`, p.Label).
		key(`,"name":`).str(p.Name).
		key(`,"executable":`).str(p.Executable).
		optional(`,"script":`, p.Script).
		list(`,"start_scripts":[`, p.StartScripts).
		list(`,"flags":[`, p.Flags).
		list(`,"argv":[`, p.Argv).
		flag(`,"argv_truncated":true`, p.ArgvTruncated).
		key(`,"uid":`)
	if p.UID == nil {
		return o.null()
	}
	return strconv.AppendUint(o, uint64(*p.UID), 10)
}

func (o object) exit(e *Exit) object {
	if e == nil {
		return o.null()
	}
	o = o.key(`{"code":`).integer(e.Code).
		key(`,"signal":`).integer(e.Signal).
		key(`,"oom_killed":`).boolean(e.OOMKilled).
		key(`,`).memory(&e.Memory).
		key(`,"at_ms":`).millis(e.At)
	if e.NoticedAt != nil {
		o = o.key(`,"noticed_at_ms":`).millis(e.NoticedAt)
	}
	if e.Sender != nil {
		o, _ = appendJSON(o.key(`,"sender":`), e.Sender) // Its fields cannot fail.
	}
	return o.key(`}`)
}

func (o object) memory(m *Memory) object {
	return o.key(`"rss_bytes":`).unsigned(m.RSSBytes).key(`,"private_bytes":`).unsigned(m.PrivateBytes)
}

func (o object) flag(literal string, set bool) object {
	if !set {
		return o
	}
	return o.key(literal)
}

func (o object) optional(key, s string) object {
	if s == "" {
		return o
	}
	return o.key(key).str(s)
}

func (o object) list(opening string, list []string) object {
	for _, s := range list {
		o = o.key(opening).str(s)
		opening = ","
	}
	return o.flag("]", len(list) > 0)
}

func (o object) role(r Role) object {
	if r == "" {
		return o.null()
	}
	return o.str(string(r))
}

func (o object) reference(id *string) object {
	if id == nil {
		return o.null()
	}
	return o.str(*id)
}

func (o object) integer(n *int) object {
	if n == nil {
		return o.null()
	}
	return strconv.AppendInt(o, int64(*n), 10)
}

func (o object) unsigned(n *uint64) object {
	if n == nil {
		return o.null()
	}
	return strconv.AppendUint(o, *n, 10)
}

func (o object) boolean(v *bool) object {
	if v == nil {
		return o.null()
	}
	return strconv.AppendBool(o, *v)
}

func (o object) millis(m *Millis) object {
	if m == nil || math.IsNaN(float64(*m)) || math.IsInf(float64(*m), 0) {
		return o.null()
	}
	return strconv.AppendFloat(o, float64(*m), 'f', -1, 64)
}
