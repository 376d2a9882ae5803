package model

import "github.com/brood/brood/internal/track/model/memory"

// These types are defined in package memory.
type (
	Charges = memory.Charges
	Holder  = memory.Holder
	Peak    = memory.Peak
	Sums    = memory.Sums
)
