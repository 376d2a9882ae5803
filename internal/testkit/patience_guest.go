//go:build guest

package testkit

import "time"

// Patience is longer under software emulation, where fifty containers take minutes to start.
const Patience = 3 * time.Minute
