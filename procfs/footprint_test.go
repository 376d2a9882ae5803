package procfs

import (
	"fmt"
	"math"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// Callers may have written these public structs without keys, so adding a field would break them.
var _ = []any{
	Options{true}, Memory{nil, nil, nil}, PSS{0, nil}, Member{0, nil}, Usage{0, 0}, Snapshot{nil, Memory{}, nil, true},
}

const maxKiB = math.MaxUint64 / 1024

func rollupFile(pid int, anon, swap, shmem uint64) files {
	text := fmt.Sprintf("Pss: 1 kB\nPss_Anon: %d kB\nPss_Shmem: %d kB\nSwapPss: %d kB\n", anon, shmem, swap)
	return files{fmt.Sprint(pid, "/smaps_rollup"): text}
}

func TestRollup(t *testing.T) {
	for text, want := range map[string]Rollup{
		"Pss: 90 kB\nPss_Anon: 20 kB\nPss_Shmem: 7 kB\nAnonymous: 40 kB\nLazyFree: 3 kB\n" +
			"AnonHugePages: 9 kB\nSwap: 4 kB\nSwapPss: 2 kB\n": {
			PSS{90 << 10, kib(20)}, kib(44), kib(22), kib(7), kib(4), kib(3),
		},
		"Pss: 90 kB\nAnonymous: 40 kB\nSwap: 0 kB\nSwapPss: 0 kB\n": {PSS{90 << 10, nil}, kib(40), nil, nil, kib(0), nil},
		"Pss: 90 kB\nPss_Anon: 20 kB\nPss_Shmem: 0 kB\nAnonymous: 40 kB\n": {
			PSS{90 << 10, kib(20)}, nil, nil, kib(0), nil, nil,
		},
	} {
		got, err := open(t, makeFS(t, files{"7/smaps_rollup": text}), 7).Rollup()
		must(t, err)
		expect(t, got, want)
	}
	_, err := open(t, sampleFS, 130).Rollup()
	expectError(t, err, &NotResidentError{130})
}

func TestAMalformedFieldFailsRollupButNotPSS(t *testing.T) {
	huge := fmt.Sprint(uint64(maxKiB), " kB\n")
	for text, want := range map[string]*MalformedError{
		"Pss_Shmem: x kB\n":                {Field: "Pss_Shmem", Reason: "is not a number"},
		"SwapPss: 1 kB\nSwapPss: 1 kB\n":   {Field: "SwapPss", Reason: "occurs more than once"},
		"SwapPss: 1 kB\nPss_Anon: " + huge: {Field: "Pss_Anon plus SwapPss", Reason: "overflows"},
		"Swap: 1 kB\nAnonymous: " + huge:   {Field: "Anonymous plus Swap", Reason: "overflows"},
	} {
		p := open(t, makeFS(t, files{"7/smaps_rollup": "Pss: 1 kB\n" + text}), 7)
		_, err := p.Rollup()
		want.PID, want.File = 7, "smaps_rollup"
		expectError(t, err, want)
		_, err = p.PSS()
		must(t, err)
	}
}

func TestFootprintOfATree(t *testing.T) {
	// The scan reads 5 before its parent, so other code measures it than the rest.
	family := []files{
		process(7, 1, 1), rollupFile(7, 100, 10, 1), process(8, 7, 2), process(5, 8, 3), rollupFile(5, 400, 40, 4),
	}
	partial := func(line string) files { return files{"8/smaps_rollup": "Pss: 1 kB\nPss_Anon: 1 kB\n" + line} }
	for name, test := range map[string]struct {
		middle files
		want   Footprint
		err    error
	}{
		"all known":     {middle: rollupFile(8, 200, 20, 2), want: Footprint{kib(770), kib(7), kib(777)}},
		"a zombie":      {middle: files{"8/status": ""}, want: Footprint{kib(550), kib(5), kib(555)}},
		"no Pss_Shmem":  {middle: partial("SwapPss: 0 kB\n"), want: Footprint{PrivateBytes: kib(551)}},
		"no SwapPss":    {middle: partial("Pss_Shmem: 2 kB\n"), want: Footprint{SharedBytes: kib(7)}},
		"huge private":  {middle: rollupFile(8, maxKiB, 0, 0), err: &OverflowError{8}},
		"huge shared":   {middle: rollupFile(8, 0, 0, maxKiB), err: &OverflowError{8}},
		"huge together": {middle: rollupFile(8, maxKiB/2, 0, maxKiB/2), err: &OverflowError{8}},
	} {
		t.Run(name, func(t *testing.T) {
			tree, err := makeFS(t, append(family, test.middle)...).Tree(Member{PID: 7}, Options{PSS: true})
			must(t, err)
			got, err := tree.Footprint()
			expectError(t, err, test.err)
			expect(t, got, test.want)
		})
	}
}

func TestFootprintOfOneProcessCannotWrap(t *testing.T) {
	_, err := makeFS(t, process(7, 1, 1), rollupFile(7, maxKiB, 0, 1)).Sample([]Member{{PID: 7}}, Options{PSS: true})
	expectError(t, err, &OverflowError{7})
}

func TestFootprintIsUnknownWithoutPSS(t *testing.T) {
	set, err := sampleFS.Sample([]Member{{PID: 110}}, Options{})
	must(t, err)
	got, err := set.Footprint()
	must(t, err)
	expect(t, got, Footprint{})
}

func TestAPageMappedTwiceCountsOnce(t *testing.T) {
	const size = 16 << 20
	shared := func() uint64 {
		set, err := Default().Sample([]Member{{PID: os.Getpid()}}, Options{PSS: true})
		must(t, err)
		return *set.Members[0].Footprint.SharedBytes
	}
	before := shared()
	fd, err := unix.MemfdCreate("footprint", unix.MFD_CLOEXEC)
	must(t, err)
	defer closeFd(fd)
	must(t, unix.Ftruncate(fd, size))
	for range 2 {
		pages, err := unix.Mmap(fd, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_POPULATE)
		must(t, err)
		t.Cleanup(func() { must(t, unix.Munmap(pages)) })
	}
	if grown := shared() - before; grown < size*15/16 || grown > size*17/16 {
		t.Errorf("shared memory grew by %d, want %d", grown, size)
	}
}
