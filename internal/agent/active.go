package agent

import "sync"

// activeCount counts the requests that are under way. Unlike with a WaitGroup,
// one may begin while somebody waits for the count to reach zero.
type activeCount struct {
	mu      sync.Mutex
	count   int
	emptied chan struct{}
}

func (c *activeCount) begin() (end func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.count++; c.count == 1 {
		c.emptied = make(chan struct{})
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.count--; c.count == 0 {
			close(c.emptied)
		}
	}
}

func (c *activeCount) awaitZero() {
	c.mu.Lock()
	emptied := c.emptied
	c.mu.Unlock()
	if emptied != nil {
		<-emptied
	}
}
