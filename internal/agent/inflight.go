package agent

import "sync"

// inFlight counts the requests that are in progress. Unlike a sync.WaitGroup, it
// lets a request begin while another goroutine waits for the count to reach zero.
type inFlight struct {
	mu    sync.Mutex
	count int
	// idle is closed when the count returns to zero.
	idle chan struct{}
}

func (f *inFlight) begin() (end func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.count == 0 {
		f.idle = make(chan struct{})
	}
	f.count++
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.count--
		if f.count == 0 {
			close(f.idle)
		}
	}
}

func (f *inFlight) wait() {
	f.mu.Lock()
	idle := f.idle
	f.mu.Unlock()
	if idle != nil {
		<-idle
	}
}
