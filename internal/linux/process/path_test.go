package process

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestResolveOutlastsRenamesElsewhere(t *testing.T) {
	dir, elsewhere := t.TempDir(), filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(elsewhere, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	renamed := make(chan struct{})
	defer func() { <-renamed }()
	go func() {
		defer close(renamed)
		for range 200 {
			if err := errors.Join(os.Rename(elsewhere, elsewhere+"2"), os.Rename(elsewhere+"2", elsewhere)); err != nil {
				t.Error(err)
			}
			time.Sleep(time.Millisecond)
		}
	}()

	_, err := ReadPID(os.Getpid(), func(self Dir) (id FileID, err error) {
		for err == nil {
			select {
			case <-renamed:
				return id, nil
			default:
				_, id, err = self.Resolve(dir + "/../" + filepath.Base(dir))
			}
		}
		return id, err
	})
	if err != nil {
		t.Error(err)
	}
}
