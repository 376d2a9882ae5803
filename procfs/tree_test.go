package procfs

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/brood/brood/internal/testkit"
)

func TestTreeOfTheSample(t *testing.T) {
	got, err := sampleFS.Tree(Member{PID: 100}, Options{PSS: true})
	must(t, err)
	expect(t, pidsOf(got), []int{100, 110, 90, 120, 130, 140})
	expect(t, got.Total, Memory{kib(378880), kib(128000), kib(216064)})
	expect(t, got.Members[4], Sample{PID: 130, PPID: 100, StartTicks: new(uint64(5300)), Name: "zombie"})
	expect(t, got.Complete, true)
}

// treeWith reads the tree of process 10, which started at tick 50, in a /proc that also has the given files.
func treeWith(t *testing.T, others ...files) (Snapshot, error) {
	testkit.NoLeakedDescriptors(t)
	return makeFS(t, append([]files{process(10, 1, 50)}, others...)...).Tree(Member{PID: 10}, Options{})
}

func TestTreeMembership(t *testing.T) {
	p := process
	for name, test := range map[string]struct {
		others []files
		want   []int
	}{
		"cycle through the root":  {[]files{p(10, 12, 50), p(11, 10, 50), p(12, 11, 50)}, []int{10, 11, 12}},
		"root is its own parent":  {[]files{p(10, 10, 50)}, []int{10}},
		"cycle outside":           {[]files{p(11, 12, 50), p(12, 11, 50), p(13, 13, 50)}, []int{10}},
		"children before parents": {[]files{p(5, 10, 51), p(4, 5, 52), p(11, 4, 53)}, []int{10, 5, 4, 11}},
		"child older than parent": {[]files{p(11, 10, 49), p(12, 11, 60), p(9, 10, 49)}, []int{10}},
		"vanished before stat":    {[]files{{"11/status": "PPid: 10\n", "12": "a file"}}, []int{10}},
		"vanished before status":  {[]files{{"11/stat": statText(11, 10, 51)}, p(12, 11, 52)}, []int{10, 12}},
		"vanished from a copy":    {[]files{{"10/task/10/children": "11 "}}, []int{10}},
		"malformed outsiders": {[]files{
			{"11/stat": "", "12/stat": ")(", "13/stat": "13 (p) S 1", "14/stat/x": ""},
			p(15, 1, 1), {"15/status": "VmRSS: x"},
		}, []int{10}},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := treeWith(t, test.others...)
			must(t, err)
			expect(t, pidsOf(got), test.want)
			expect(t, got.Total, Memory{RSSBytes: kib(uint64(len(test.want)))})
			expect(t, got.Complete, true)
		})
	}
}

func TestOneBadMemberFailsTheTree(t *testing.T) {
	const notANumber, badRSS = "is not a number", "VmRSS: x kB"
	for want, others := range map[error][]files{
		&MalformedError{11, "stat", "starttime", "is missing"}: {{"11/stat": "11 (p) S 10 0"}},
		&MalformedError{11, "stat", "the name", "is not in parentheses"}: {
			{"11/stat": "junk", "11/status": "PPid:\t10\n"}, // Only status shows that it is a member.
		},
		&MalformedError{11, "stat", "pid", "is 12, which is not its directory's"}: {{"11/stat": statText(12, 10, 51)}},
		&MalformedError{5, "status", "VmRSS", notANumber}: {
			process(5, 11, 52), process(11, 10, 51), {"5/status": badRSS}, // The scan reads it before its parent.
		},
		&MalformedError{10, "task/11/status", "VmRSS", notANumber}: {{"10/status": "", "10/task/11/status": badRSS}},
		&MalformedError{10, "stat", "ppid", notANumber}:            {{"10/stat": "10 (p) S x"}},

		&OverflowError{11}: {process(11, 10, 51), {"11/status": fmt.Sprintf("VmRSS: %d kB", maxKiB)}},
	} {
		t.Run(want.Error(), func(t *testing.T) {
			got, err := treeWith(t, others...)
			expectError(t, err, want)
			expect(t, pidsOf(got), nil)
		})
	}
}

func TestTreeRoot(t *testing.T) {
	for root, want := range map[Member]error{
		{PID: 999}:               &UnknownRootError{999},
		{PID: 998}:               ErrGone,
		{PID: 0}:                 &InvalidPIDError{0},
		{100, new(uint64(1))}:    &IdentityError{100, 1, 5000},
		{100, new(uint64(5000))}: nil,
		{PID: 130}:               nil,
	} {
		_, err := sampleFS.Tree(root, Options{})
		expectError(t, err, want)
	}
}

func TestTreeBound(t *testing.T) {
	_, err := sampleFS.tree(Member{PID: 100}, Options{}, 6)
	must(t, err)
	_, err = sampleFS.tree(Member{PID: 100}, Options{}, 5)
	expectError(t, err, &TreeTooLargeError{100})
}

func TestOneUnknownMemberMakesTheTotalUnknown(t *testing.T) {
	known := files{"10/status": "VmRSS: 4 kB\nRssAnon: 2 kB\nVmSwap: 0 kB\n"}
	f := makeFS(t, process(10, 1, 1), process(11, 10, 1), known)
	got, err := f.Tree(Member{PID: 10}, Options{})
	must(t, err)
	expect(t, got.Total, Memory{RSSBytes: kib(5)})
	expect(t, got.Members[0].PrivateBytes, kib(2))
}

// These roots are large enough to be scanned on several threads.
func TestRandomTreesAgainstAPlainWalk(t *testing.T) {
	const size = 4 * minPIDsPerScanner
	random := rand.New(rand.NewPCG(1, 2))
	for range 3 {
		order := random.Perm(size)
		parents, starts := map[int]int{}, map[int]uint64{}
		var parts []files
		for i, n := range order {
			pid := n + 1
			parents[pid] = order[random.IntN(i+1)] + 1
			starts[pid] = uint64(i + random.IntN(10))
			parts = append(parts, process(pid, parents[pid], starts[pid]))
		}
		f := makeFS(t, parts...)
		var below func(root, pid int) []int
		below = func(root, pid int) []int {
			pids := []int{pid}
			for child := 1; child <= size; child++ {
				if child != root && parents[child] == pid && starts[child] >= starts[pid] {
					pids = append(pids, below(root, child)...)
				}
			}
			return pids
		}
		for _, n := range order[:8] {
			got, err := f.Tree(Member{PID: n + 1}, Options{})
			must(t, err)
			want := below(n+1, n+1)
			expect(t, pidsOf(got), want)
			expect(t, got.Total.RSSBytes, kib(uint64(len(want))))
		}
	}
}
