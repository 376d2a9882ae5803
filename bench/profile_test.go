package main

import (
	"maps"
	"testing"
)

func TestParseProfile(t *testing.T) {
	p, err := parseProfile([]byte(`[000] 

[001] 
	ffffffff815a0859 __htab_map_lookup_elem
	ffffffffc00257fb bpf_prog_d3ad2499f269cfad_follow_change
	ffffffffc0021c0b bpf_prog_3aa97d80a1036d8d_on_rss_stat
	ffffffff8150395b bpf_trace_run2
	ffffffff816e1ca4 handle_mm_fault

[001] 
	ffffffff8150395b bpf_trace_run2
	ffffffff816e1ca4 handle_mm_fault

[000] 
	ffffffff816e1ca4 handle_mm_fault
`))
	want := map[string]int{"`on_rss_stat`": 1, dispatch: 1}
	if err != nil || p.samples != 4 || !maps.Equal(p.inHooks, want) {
		t.Errorf("got %+v and %v, want 4 samples and %v", p, err, want)
	}
}

func TestProfileWithoutSymbolsIsAnError(t *testing.T) {
	if p, err := parseProfile([]byte("[000] \n\tffffffffc0021c0b [unknown]\n")); err == nil {
		t.Errorf("got %+v, want an error", p)
	}
}
