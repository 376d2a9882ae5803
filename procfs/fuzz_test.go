package procfs

import (
	"errors"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func seed(f *testing.F, name string, more ...string) {
	paths, err := filepath.Glob(sampleFS.Root() + "/*/" + name)
	must(f, err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		must(f, err)
		f.Add(data)
	}
	for _, data := range more {
		f.Add([]byte(data))
	}
}

func expectOnlyMalformed(t *testing.T, err error) {
	t.Helper()
	if _, ok := errors.AsType[*MalformedError](err); err != nil && !ok {
		t.Fatalf("untyped error %v", err)
	}
}

// referenceSize is a slow but obviously right version of keyedFile.size.
func referenceSize(data []byte, key string) (size *uint64, ok bool) {
	for line := range strings.SplitSeq(string(data), "\n") {
		value, found := strings.CutPrefix(line, key+":")
		if !found {
			continue
		}
		match := sizePattern.FindStringSubmatch(value)
		if match == nil || size != nil {
			return nil, false
		}
		n, _ := new(big.Int).SetString(match[1], 10)
		if !n.Lsh(n, 10).IsUint64() {
			return nil, false
		}
		size = new(n.Uint64())
	}
	return size, true
}

var sizePattern = regexp.MustCompile(`^[ \t]*([0-9]+)[ \t]+kB[ \t]*$`)

func FuzzStat(f *testing.F) {
	seed(f, "stat", "", ")(", "120 () S 1", statText(120, 0, 0))
	f.Fuzz(func(t *testing.T, data []byte) {
		stat, err := parseStat(data, 120)
		expectOnlyMalformed(t, err)
		narrow, narrowErr := parseLineage(data, 120)
		expectOnlyMalformed(t, narrowErr)
		if err == nil && (narrowErr != nil || narrow != lineage{stat.Name, stat.PPID, stat.StartTicks}) {
			t.Fatalf("%+v, but %+v and %v", stat, narrow, narrowErr)
		}
	})
}

func FuzzLineageUnderAnyName(f *testing.F) {
	f.Add(") S 9 (\n", 1, uint64(2))
	f.Fuzz(func(t *testing.T, name string, ppid int, start uint64) {
		ppid &= maxPID
		got, err := parseLineage([]byte(strings.Replace(statText(7, ppid, start), "(p)", "("+name+")", 1)), 7)
		if err != nil || got != (lineage{name, ppid, start}) {
			t.Fatalf("got %+v and %v", got, err)
		}
	})
}

func FuzzMemory(f *testing.F) {
	seed(f, "status", "VmRSS: 1 kB\nVmRSS: 1 kB", "VmRSS:18014398509481984 kB", "Name:\tVmRSS: 1 kB")
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := parseMemory(data)
		expectOnlyMalformed(t, err)
		want, ok := referenceSize(data, "VmRSS")
		if bad, _ := errors.AsType[*MalformedError](err); ok == (bad != nil && bad.Field == "VmRSS") {
			t.Fatalf("well-formed is %v, but the error is %v", ok, err)
		}
		if want != nil && *want == 0 {
			want = nil
		}
		if err == nil {
			expect(t, got.RSSBytes, want)
		}
	})
}

func FuzzStatus(f *testing.F) {
	seed(f, "status", "Uid:\t1", "Uid: 0 0\nGid: 0\nNSpid:\t1\t2\t3")
	f.Fuzz(func(t *testing.T, data []byte) {
		_, err := parseParent(data)
		expectOnlyMalformed(t, err)
		if parseThreadGroup(data, 120) == 120 {
			t.Fatal("a process is a further thread of itself")
		}
		got, err := parseStatus(data)
		expectOnlyMalformed(t, err)
		if err != nil {
			return
		}
		for key, size := range map[string]*uint64{
			"VmRSS": got.RSSBytes, "VmHWM": got.PeakRSSBytes, "RssAnon": got.AnonBytes, "VmSwap": got.SwapBytes,
		} {
			want, ok := referenceSize(data, key)
			expect(t, ok, true)
			expect(t, size, want)
		}
	})
}

func FuzzPSS(f *testing.F) {
	seed(f, "smaps_rollup", "Pss_Anon: 1 kB", "Pss: 1 kB")
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := parsePSS(data)
		expectOnlyMalformed(t, err)
		total, totalOK := referenceSize(data, "Pss")
		anon, anonOK := referenceSize(data, "Pss_Anon")
		expect(t, err == nil, totalOK && anonOK && total != nil)
		if err == nil {
			expect(t, got, PSS{*total, anon})
		}
	})
}

func FuzzRollup(f *testing.F) {
	seed(f, "smaps_rollup", "Pss_Shmem: 1 kB", "Pss: 1 kB\nAnonymous: 2 kB\nSwap: 3 kB",
		"Pss: 1 kB\nPss_Anon: 18014398509481983 kB\nSwapPss: 1 kB")
	f.Fuzz(func(t *testing.T, data []byte) {
		wellFormed := true
		sum := func(keys ...string) *uint64 {
			total, known := new(big.Int), true
			for _, key := range keys {
				size, ok := referenceSize(data, key)
				wellFormed = wellFormed && ok
				known = known && size != nil
				if size != nil {
					total.Add(total, new(big.Int).SetUint64(*size))
				}
			}
			wellFormed = wellFormed && total.IsUint64()
			if !known {
				return nil
			}
			return new(total.Uint64())
		}
		pss := sum("Pss")
		want := Rollup{
			PSS{0, sum("Pss_Anon")}, sum("Anonymous", "Swap"), sum("Pss_Anon", "SwapPss"), sum("Pss_Shmem"),
			sum("Swap"), sum("LazyFree"),
		}
		got, err := parseRollup(data)
		expectOnlyMalformed(t, err)
		expect(t, err == nil, wellFormed && pss != nil)
		if err == nil {
			want.Bytes = *pss
			expect(t, got, want)
		}
	})
}

func FuzzPIDList(f *testing.F) {
	f.Add([]byte("12 13 "))
	f.Add([]byte("2147483648"))
	f.Fuzz(func(t *testing.T, data []byte) {
		pids, err := parsePIDList("a child", data)
		expectOnlyMalformed(t, err)
		if err == nil {
			again, err := parsePIDList("a child", []byte(strings.Trim(fmt.Sprint(pids), "[]")))
			must(t, err)
			expect(t, again, pids)
			expect(t, len(pids), len(strings.Fields(string(data))))
		}
	})
}
