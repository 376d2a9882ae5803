package tracker_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os/exec"

	"github.com/brood/brood/tracker"
)

// Every process is seen, however briefly it lives.
func ExampleStart() {
	cmd := exec.Command("sh", "-c", "(exit 3); (exit 4); exit 5")
	t, err := tracker.Start(cmd, tracker.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer t.Close()
	_ = cmd.Wait()

	snapshot, err := t.Snapshot()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("complete:", snapshot.Complete)
	for _, p := range snapshot.Processes {
		fmt.Println(p.Name, "exited with", p.Exit.Status.ExitStatus())
	}
	// Output:
	// complete: true
	// sh exited with 5
	// sh exited with 3
	// sh exited with 4
}

// Next returns exits until the whole tree has ended, including orphans.
func ExampleTracker_Next() {
	cmd := exec.Command("sh", "-c", "(while kill -0 $$; do :; done 2>/dev/null; exit 7) & exit 0")
	t, err := tracker.Start(cmd, tracker.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer t.Close()
	_ = cmd.Wait()

	for {
		p, err := t.Next(context.Background())
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("root:", p.ID.PID() == cmd.Process.Pid, "status:", p.Exit.Status.ExitStatus())
	}
	// Output:
	// root: true status: 0
	// root: false status: 7
}

// Follow adopts a running tree. Without privilege, this example falls back to polling.
func ExampleFollow() {
	server := exec.Command("sleep", "60")
	if err := server.Start(); err != nil {
		log.Fatal(err)
	}
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()

	t, err := tracker.Follow(server.Process.Pid, tracker.Options{})
	if errors.Is(err, tracker.ErrUnavailable) {
		t, err = tracker.Follow(server.Process.Pid, tracker.Options{Poll: true})
	}
	if err != nil {
		log.Fatal(err)
	}
	defer t.Close()

	snapshot, err := t.Snapshot()
	if err != nil {
		log.Fatal(err)
	}
	root := snapshot.Processes[0]
	fmt.Println("adopted:", root.Adopted, "running:", root.Exit == nil, "measured:", root.Now != nil)
	// Output: adopted: true running: true measured: true
}
