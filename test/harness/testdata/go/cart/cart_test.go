package cart

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"
)

var held []byte

func TestMain(m *testing.M) {
	if os.Getenv("HELPER") != "" {
		m.Run()
		return
	}
	time.Sleep(300 * time.Millisecond) // A brood that polls must find the process.
	m.Run()
}

func TestHolds(t *testing.T) {
	held = bytes.Repeat([]byte("x"), 100<<20)
	time.Sleep(300 * time.Millisecond)
}

func TestFails(t *testing.T) {
	t.Helper()
	t.Error("verbose:", testing.Verbose())
}

func TestSkips(t *testing.T) { t.Skip() }

func TestTable(t *testing.T) {
	t.Run("a b", func(t *testing.T) {})
	t.Run("c/d", func(t *testing.T) { t.Fail() })
}

var both sync.WaitGroup

func meet(t *testing.T) {
	both.Add(1)
	t.Parallel()
	both.Done()
	both.Wait()
}

func TestLeft(t *testing.T)  { meet(t) }
func TestRight(t *testing.T) { meet(t) }

func TestRunsItself(t *testing.T) {
	helper := exec.Command(os.Args[0], "-test.run=TestSkips")
	helper.Env = append(os.Environ(), "HELPER=1")
	if err := helper.Run(); err != nil {
		t.Fatal(err)
	}
}

func FuzzNumber(f *testing.F) {
	f.Add(1)
	f.Fuzz(func(*testing.T, int) {})
}

func Example() {
	fmt.Println("a")
	// Output: a
}
