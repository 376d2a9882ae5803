package orders

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
)

func TestStartsIndexer(t *testing.T) {
	indexer := exec.Command("/usr/bin/python3", "tools/indexer.py")
	output, err := indexer.StdoutPipe()
	must(t, err)
	must(t, indexer.Start())
	go indexer.Wait()
	_, err = output.Read(make([]byte, 64))
	must(t, err)
}

func TestCompacts(t *testing.T) {
	lock, err := os.Open("index.lock")
	must(t, err)
	defer lock.Close()
	planted(t)
	must(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
}
