package procfs_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/brood/brood/procfs"
)

func ExampleFS_Tree() {
	proc := procfs.New("testdata/proc") // or procfs.Default()
	tree, err := proc.Tree(procfs.Member{PID: 100}, procfs.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if private := tree.Total.PrivateBytes; private != nil && tree.Complete {
		fmt.Printf("%d processes hold %d MiB\n", len(tree.Members), *private>>20)
	}
	// Output: 6 processes hold 125 MiB
}

// A member that is bound to its start time cannot be mistaken for a later
// process with the same PID.
func ExampleFS_Sample() {
	set := []procfs.Member{{PID: 100}, {PID: 110, StartTicks: new(uint64(4000))}}
	_, err := procfs.New("testdata/proc").Sample(set, procfs.Options{})
	if changed, ok := errors.AsType[*procfs.IdentityError](err); ok {
		fmt.Println("PID", changed.PID, "now names a process from tick", changed.GotTicks)
	}
	// Output: PID 110 now names a process from tick 5100
}

func ExampleFS_Open() {
	p, err := procfs.New("testdata/proc").Open(procfs.Member{PID: 110})
	if err != nil {
		log.Fatal(err)
	}
	defer p.Close()
	if status, err := p.Status(); err == nil && status.RSSBytes != nil {
		fmt.Printf("user %d, %d MiB resident\n", status.UID, *status.RSSBytes>>20)
	}
	// Output: user 1000, 200 MiB resident
}

func ExampleSum() {
	fmt.Println(procfs.Sum([]procfs.Usage{{PID: 10, Bytes: 4096}, {PID: 11, Bytes: 8192}}))
	fmt.Println(procfs.Sum([]procfs.Usage{{PID: 10, Bytes: 4096}, {PID: 10, Bytes: 8192}}))
	// Output:
	// 12288 <nil>
	// 0 duplicate PID 10: a set names each process once
}
