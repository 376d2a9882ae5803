//go:build guest

package testkit

import "time"

// Timeout is longer under software emulation, where fifty containers take minutes to start.
const Timeout = 3 * time.Minute
