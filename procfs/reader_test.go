package procfs

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/testkit"
)

func TestStatOfAHostileName(t *testing.T) {
	want := Stat{
		PID: 120, Name: "a) R 1 (\nVmRSS:", State: 'S', PPID: 110, Flags: 4194304,
		TTY: 34816, CPUTicks: 155, Threads: 1, StartTicks: 5200, Faults: 5123,
	}
	got, err := sampleFS.Stat(120)
	must(t, err)
	expect(t, got, want)
	got, err = open(t, sampleFS, 120).Stat()
	must(t, err)
	expect(t, got, want)
}

func TestAMalformedStatFieldFailsOnlyTheParsersThatUseIt(t *testing.T) {
	used := map[int]string{
		1: "pid", 3: "state", 4: "ppid", 7: "tty_nr", 9: "flags",
		10: "minflt", 11: "cminflt", 12: "majflt", 13: "cmajflt",
		14: "utime", 15: "stime", 16: "cutime", 17: "cstime", 20: "num_threads", 22: "starttime",
	}
	for field := 1; field <= 22; field++ {
		if field == fieldName {
			continue
		}
		for _, garbage := range []string{"?", "1x", "18446744073709551616"} {
			words := strings.Fields(statText(7, 1, 50))
			words[field-1] = garbage
			data := []byte(strings.Join(words, " "))

			var blamed string
			_, err := parseStat(data, 7)
			if bad, ok := errors.AsType[*MalformedError](err); ok {
				blamed = bad.Field
			}
			if blamed != used[field] {
				t.Errorf("parseStat(%q) blames %q, want %q", data, blamed, used[field])
			}
			_, err = parseLineage(data, 7)
			if needed := field == fieldPID || field == fieldPPID || field == fieldStart; needed != (err != nil) {
				t.Errorf("parseLineage(%q): %v", data, err)
			}
		}
	}
}

func TestStatus(t *testing.T) {
	owner := func(pid int) Status { return Status{UID: 1000, EUID: 1001, GID: 2000, NSPIDs: []int{pid}} }
	holding := func(pid int, rss, anon, swap uint64) Status {
		s := owner(pid)
		s.RSSBytes, s.PeakRSSBytes = kib(rss), kib(2*rss)
		s.AnonBytes, s.SwapBytes, s.PrivateBytes = kib(anon), kib(swap), kib(anon+swap)
		return s
	}
	for _, want := range []Status{holding(110, 204800, 51200, 1024), owner(130), holding(140, 4096, 1024, 0)} {
		got, err := open(t, sampleFS, want.NSPIDs[0]).Status()
		must(t, err)
		expect(t, got, want)
	}
}

func TestStatusNeverGuesses(t *testing.T) {
	const owner = "Uid:\t1 1 1 1\nGid:\t1 1 1 1\n"
	for status, want := range map[string]*MalformedError{
		"Gid:\t1\n":                  {Field: "Uid", Reason: "is missing"},
		"Uid:\t1\nGid:\t1\n":         {Field: "Uid", Reason: "is missing"},
		"Uid:\t4294967296 1\n":       {Field: "Uid", Reason: "overflows"},
		owner + "NSpid:\t7 x\n":      {Field: "NSpid", Reason: "is not a number"},
		owner + "NSpid:\n":           {Field: "NSpid", Reason: "is empty"},
		owner + "VmHWM:\t-1 kB\n":    {Field: "VmHWM", Reason: "is not a number"},
		owner + "VmSwap:\t1 bytes\n": {Field: "VmSwap", Reason: "is not a number followed by kB"},
	} {
		_, err := open(t, makeFS(t, files{"7/status": status}), 7).Status()
		want.PID, want.File = 7, "status"
		expectError(t, err, want)
	}
}

func TestPSS(t *testing.T) {
	for pid, want := range map[int]PSS{110: {102400 << 10, kib(51200)}, 140: {2048 << 10, kib(1024)}} {
		got, err := open(t, sampleFS, pid).PSS()
		must(t, err)
		expect(t, got, want)
	}
	_, err := open(t, sampleFS, 130).PSS()
	expectError(t, err, &NotResidentError{130})
	_, err = open(t, makeFS(t, process(7, 1, 1)), 7).PSS()
	expectError(t, err, errors.ErrUnsupported)
	_, err = open(t, makeFS(t, files{"7/smaps_rollup": "SwapPss: 1 kB\nPss_Anon: 1 kB\n"}), 7).PSS()
	expectError(t, err, &MalformedError{7, "smaps_rollup", "Pss", "is missing"})
}

func TestPIDsAreCanonicalAndAscending(t *testing.T) {
	invalid := files{"09/x": "", "0/x": "", "+8/x": "", "self/x": "", "2147483648/x": "", "12a/x": ""}
	f := makeFS(t, files{"10/x": "", "9/x": ""}, invalid)
	pids, err := f.PIDs()
	must(t, err)
	expect(t, pids, []int{9, 10})
}

func TestAMissingRootIsNotAMissingProcess(t *testing.T) {
	f := New(t.TempDir() + "/absent")
	_, setErr := f.Sample([]Member{{PID: 1}}, Options{})
	_, treeErr := f.Tree(Member{PID: 1}, Options{})
	_, selfErr := f.Self()
	for _, err := range []error{setErr, treeErr, selfErr} {
		if !errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrGone) {
			t.Errorf("got %v", err)
		}
	}
}

func TestSpecialAndHugeFilesFailWithoutBlocking(t *testing.T) {
	const irregular, huge = "is not a regular file", "is larger than 8 MiB"
	tests := map[string]struct {
		create func(t *testing.T, path string)
		reason string
	}{
		"FIFO": {func(t *testing.T, path string) { must(t, unix.Mkfifo(path, 0o644)) }, irregular},
		"FIFO with a writer": {func(t *testing.T, path string) {
			must(t, unix.Mkfifo(path, 0o644))
			writer, err := os.OpenFile(path, os.O_RDWR, 0)
			must(t, err)
			t.Cleanup(func() { must(t, writer.Close()) })
		}, irregular},
		"directory": {func(t *testing.T, path string) { must(t, os.Mkdir(path, 0o755)) }, irregular},
		"endless":   {func(t *testing.T, path string) { must(t, os.Symlink("/dev/zero", path)) }, huge},
		"huge": {func(t *testing.T, path string) {
			must(t, os.WriteFile(path, []byte("VmRSS: 1 kB\n"), 0o644))
			must(t, os.Truncate(path, 1<<34))
		}, huge},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			testkit.NoLeakedDescriptors(t)
			f := makeFS(t, files{"7/stat": statText(7, 1, 1)})
			test.create(t, f.Root()+"/7/status")
			_, err := f.Tree(Member{PID: 7}, Options{})
			expectError(t, err, &MalformedError{7, "status", "", test.reason})
		})
	}
}

func TestALongStatusIsReadWhole(t *testing.T) {
	status := "Groups:\t" + strings.Repeat("4000000000 ", 65536) + "\nVmRSS: 5 kB\n"
	f := makeFS(t, process(7, 1, 1), files{"7/status": status})
	got, err := f.Sample([]Member{{PID: 7}}, Options{})
	must(t, err)
	expect(t, got.Total.RSSBytes, kib(5))
}
