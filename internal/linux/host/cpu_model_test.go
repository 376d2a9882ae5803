package host

import (
	"strings"
	"testing"
)

func TestParseCPUModel(t *testing.T) {
	const x86 = "processor\t: 0\ncpu family\t: 25\nmodel\t\t: 1\nmodel name\t: AMD EPYC  7763   \npower management:\n"
	for cpuinfo, want := range map[string]string{
		x86 + "\nprocessor\t: 1\nmodel\t\t: 2\n":                     "AMD EPYC 7763 (family 25, model 1)",
		"processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd49": "Arm (implementer 0x41, part 0xd49)",
		"processor\t: 0\n": "",
		"":                 "",
	} {
		if got := parseCPUModel(strings.NewReader(cpuinfo)); got != want {
			t.Errorf("%q: got %q, want %q", cpuinfo, got, want)
		}
	}
}
