package agent

import "sync"

// crowd counts who is present. Unlike the readers of a lock, a newcomer is never
// held up by one who waits for it to empty.
type crowd struct {
	mu      sync.Mutex
	present int
	emptied chan struct{}
}

func (c *crowd) join() (leave func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.present++; c.present == 1 {
		c.emptied = make(chan struct{})
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.present--; c.present == 0 {
			close(c.emptied)
		}
	}
}

func (c *crowd) awaitEmpty() {
	c.mu.Lock()
	emptied := c.emptied
	c.mu.Unlock()
	if emptied != nil {
		<-emptied
	}
}
