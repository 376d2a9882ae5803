package report

import "math"

// process is the inverse of appendProcess, for a process that has ended by itself.
func (s *scanner) process(p *Process) {
	s.expect(`{"id":`)
	p.ID = s.str()
	s.expect(`,"pid":`)
	p.PID = s.integer()
	s.expect(`,"start_ticks":`)
	p.StartTicks = s.unsigned()
	if s.skip(`,"namespace_pid":`) {
		p.NamespacePID = s.integer()
	}
	s.expect(`,"parent":`)
	p.Parent = s.maybeString()
	s.expect(`,"browser":`)
	p.Browser = s.maybeString()
	s.expect(`,"role":`)
	if !s.skip("null") {
		p.Role = Role(s.str())
	}
	if s.skip(`,"container":`) {
		p.Container = s.str()
	}
	p.Program = s.program()
	if s.skip(`,"mark":`) {
		p.Mark = s.str()
	}
	if s.skip(`,"peak_mark":`) {
		p.PeakMark = s.maybeString()
	}
	s.expect(`,"started_ms":`)
	p.Started = s.millis()
	s.timing(&p.Timing)
	s.expect(`,"peak_rss_bytes":`)
	p.PeakRSSBytes = s.maybeSize()
	s.expect(`,"peak_private_bytes":`)
	p.PeakPrivateBytes = s.maybeSize()
	p.ParentInferred = s.skip(`,"parent_inferred":true`)
	s.expect(`,"leaked":`)
	p.Leaked = s.boolean()
	p.Exit = s.exit()
	s.expect("}")
}

func (s *scanner) program() *Program {
	p := &s.programs.take(1)[0]
	if s.skip(`,"label":`) {
		p.Label = s.str()
	}
	s.expect(`,"name":`)
	p.Name = s.str()
	s.expect(`,"executable":`)
	p.Executable = s.str()
	if s.skip(`,"script":`) {
		p.Script = s.str()
	}
	p.StartScripts = s.optionalList(`,"start_scripts":[`)
	p.Flags = s.optionalList(`,"flags":[`)
	p.Argv = s.optionalList(`,"argv":[`)
	p.ArgvTruncated = s.skip(`,"argv_truncated":true`)
	s.expect(`,"uid":`)
	if !s.skip("null") {
		uid := s.unsigned()
		p.UID, s.failed = s.users.hold(uint32(uid)), s.failed || uid > math.MaxUint32
	}
	return p
}

func (s *scanner) optionalList(opening string) (list []string) {
	if !s.skip(opening) {
		return nil
	}
	for hasMore := true; hasMore && !s.failed; hasMore = s.skip(",") {
		list = append(list, s.str())
	}
	s.expect("]")
	return list
}

func (s *scanner) exit() *Exit {
	e := &s.exits.take(1)[0]
	s.expect(`,"exit":{"code":`)
	e.Code = s.maybeInteger()
	s.expect(`,"signal":`)
	e.Signal = s.maybeInteger()
	s.expect(`,"oom_killed":`)
	if !s.skip("null") {
		e.OOMKilled = s.booleans.hold(s.boolean())
	}
	s.expect(`,"rss_bytes":`)
	e.RSSBytes = s.maybeSize()
	s.expect(`,"private_bytes":`)
	e.PrivateBytes = s.maybeSize()
	s.expect(`,"at_ms":`)
	e.At = s.maybeMillis()
	if s.skip(`,"noticed_at_ms":`) {
		e.NoticedAt = s.maybeMillis()
	}
	s.expect("}")
	return e
}
