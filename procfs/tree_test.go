package procfs

import (
	"fmt"
	"math"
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

func TestTreeMembership(t *testing.T) {
	tests := map[string]struct {
		beside []files // the root, 10, which started at tick 50
		want   []int
		err    error
	}{
		"cycle through the root":    {beside: []files{process(10, 12, 50), process(11, 10, 50), process(12, 11, 50)}, want: []int{10, 11, 12}},
		"root is its own parent":    {beside: []files{process(10, 10, 50)}, want: []int{10}},
		"cycle outside":             {beside: []files{process(11, 12, 50), process(12, 11, 50), process(13, 13, 50)}, want: []int{10}},
		"children before parents":   {beside: []files{process(5, 10, 51), process(4, 5, 52), process(11, 4, 53)}, want: []int{10, 5, 4, 11}},
		"child older than parent":   {beside: []files{process(11, 10, 49), process(12, 11, 60), process(9, 10, 49)}, want: []int{10}},
		"vanished before stat":      {beside: []files{{"11/status": "PPid: 10\n", "12": "a file"}}, want: []int{10}},
		"vanished before status":    {beside: []files{{"11/stat": statText(11, 10, 51)}, process(12, 11, 52)}, want: []int{10, 12}},
		"vanished from a copy":      {beside: []files{{"10/task/10/children": "11 "}}, want: []int{10}},
		"malformed outsiders":       {beside: []files{{"11/stat": "", "12/stat": ")(", "13/stat": "13 (p) S 1", "14/stat/x": ""}, process(15, 1, 1), {"15/status": "VmRSS: x"}}, want: []int{10}},
		"member with a short stat":  {beside: []files{{"11/stat": "11 (p) S 10 0"}}, err: &MalformedError{11, "stat", "starttime", "is missing"}},
		"member known by status":    {beside: []files{{"11/stat": "junk", "11/status": "PPid:\t10\n"}}, err: &MalformedError{11, "stat", "the name", "is not in parentheses"}},
		"member with another's PID": {beside: []files{{"11/stat": statText(12, 10, 51)}}, err: &MalformedError{11, "stat", "pid", "is 12, which is not its directory's"}},
		"late malformed member":     {beside: []files{process(5, 11, 52), process(11, 10, 51), {"5/status": "VmRSS: x kB"}}, err: &MalformedError{5, "status", "VmRSS", "is not a number"}},
		"malformed live thread":     {beside: []files{{"10/status": "", "10/task/11/status": "VmRSS: x kB"}}, err: &MalformedError{10, "task/11/status", "VmRSS", "is not a number"}},
		"malformed root":            {beside: []files{{"10/stat": "10 (p) S x"}}, err: &MalformedError{10, "stat", "ppid", "is not a number"}},
		"overflow":                  {beside: []files{process(11, 10, 51), {"11/status": fmt.Sprintf("VmRSS: %d kB", math.MaxUint64/1024)}}, err: &OverflowError{11}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			testkit.NoLeakedDescriptors(t)
			got, err := makeFS(t, append([]files{process(10, 1, 50)}, test.beside...)...).Tree(Member{PID: 10}, Options{})
			expectError(t, err, test.err)
			expect(t, pidsOf(got), test.want)
			if err == nil {
				expect(t, got.Total, Memory{RSSBytes: kib(uint64(len(test.want)))})
				expect(t, got.Complete, true)
			}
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
	f := makeFS(t, process(10, 1, 1), process(11, 10, 1), files{"10/status": "VmRSS: 4 kB\nRssAnon: 2 kB\nVmSwap: 0 kB\n"})
	got, err := f.Tree(Member{PID: 10}, Options{})
	must(t, err)
	expect(t, got.Total, Memory{RSSBytes: kib(5)})
	expect(t, got.Members[0].PrivateBytes, kib(2))
}

// These roots are large enough to be scanned on several threads.
func TestRandomTreesAgainstAPlainWalk(t *testing.T) {
	const size = 4 * minPIDsOfScanner
	random := rand.New(rand.NewPCG(1, 2))
	for range 3 {
		order := random.Perm(size)
		parents, starts := map[int]int{}, map[int]uint64{}
		var parts []files
		for i, n := range order {
			pid := n + 1
			parents[pid], starts[pid] = order[random.IntN(i+1)]+1, uint64(i+random.IntN(10))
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
