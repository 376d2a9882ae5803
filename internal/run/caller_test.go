package run

import (
	"slices"
	"testing"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/procfs"
)

// Before Linux 6.15 a caller's status is often unknown, which this kernel may never show.
func TestWhoseUnknownEndIsACancellation(t *testing.T) {
	shell, program, background := ancestor{isShell: true}, ancestor{}, ancestor{ignoresINT: true}
	ownGroup := ancestor{Inherited: process.Inherited{Group: 7}}
	shellsJob := ancestor{Stat: procfs.Stat{TTY: 1}, Inherited: ownGroup.Inherited}
	for name, c := range map[string]struct {
		chain []ancestor
		want  []bool
	}{
		"a step":                    {[]ancestor{program, shell, program}, []bool{true, false}},
		"below timeout":             {[]ancestor{ownGroup, ownGroup, shell}, []bool{false, true}},
		"in the background":         {[]ancestor{background, shell, shell}, []bool{false, false}},
		"nohup":                     {[]ancestor{{ignoresHUP: true}, shell}, nil},
		"a runner under nohup":      {[]ancestor{{ignoresHUP: true}, {ignoresHUP: true, isShell: true}}, []bool{true}},
		"setsid":                    {[]ancestor{{Inherited: process.Inherited{Session: 7}}, shell}, nil},
		"from an interactive shell": {[]ancestor{shellsJob, shell}, nil},
	} {
		var got []bool
		for _, caller := range callersIn(c.chain) {
			_, died := caller.diedOf(nil)
			got = append(got, died)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
