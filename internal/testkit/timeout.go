//go:build !guest

package testkit

import "time"

// Timeout is how long a test waits for what should happen soon. It allows for a busy machine.
const Timeout = time.Minute
