package trees

import (
	"io"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report/findings"
)

func mib(n uint64) *uint64 { return new(n << 20) }

func leakedTree(memory findings.Memory) findings.Tree {
	return findings.Tree{
		Name: "chromium", RootPID: 7, Processes: 1, Memory: memory, PrivateBytes: mib(150), FootprintBytes: mib(900),
		Members:   []findings.Member{{Memory: memory, PrivateBytes: mib(150), RSSBytes: mib(900)}},
		Judgement: &findings.Judgement{Verdict: findings.Leaked},
	}
}

func TestMemoryLeadsWhereItIsKnown(t *testing.T) {
	known, closed := leakedTree(findings.NewMemory(mib(100), mib(300))), leakedTree(findings.Memory{})
	for _, test := range []struct {
		write func(io.Writer, findings.Scan) error
		trees []findings.Tree
		want  []string
	}{
		{WritePS, []findings.Tree{known, known}, []string{"2 browser trees: 800 MiB in 2 processes.",
			"100 MiB private + 300 MiB shared", "MEMORY SHARED RSS ROLE 0 400 MiB 300 MiB 900 MiB"}},
		{WritePS, []findings.Tree{known, closed}, []string{"300 MiB in 2 processes (private memory).",
			"(7): 400 MiB in 1 process,", "PID PRIVATE RSS ROLE 0 150 MiB"}},
		{WriteLeaks, []findings.Tree{known}, []string{"1 leaked, with 400 MiB in 1 process.",
			"300 MiB shared; 900 MiB in RSS and swap"}},
		{WriteLeaks, []findings.Tree{closed}, []string{"(7): 900 MiB in 1 process (RSS and swap)"}},
	} {
		var out strings.Builder
		if err := test.write(&out, findings.Scan{Trees: test.trees}); err != nil {
			t.Fatal(err)
		}
		for _, phrase := range test.want {
			if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), phrase) {
				t.Errorf("no %q in:\n%s", phrase, &out)
			}
		}
	}
}

func TestNamesAreWhole(t *testing.T) {
	name := strings.Repeat("a long name ", 100)
	tree := leakedTree(findings.Memory{})
	tree.Name = name + "of a program"
	tree.Profiles = []findings.Profile{{Path: name + "of a profile"}}
	for _, write := range []func(io.Writer, findings.Scan) error{WritePS, WriteLeaks} {
		var out strings.Builder
		err := write(&out, findings.Scan{Trees: []findings.Tree{tree}})
		if err != nil || strings.Count(out.String(), name) != 2 {
			t.Errorf("%v, with:\n%s", err, &out)
		}
	}
}
