package findings

import (
	"math"
	"testing"
)

func TestSum(t *testing.T) {
	most, one := new(uint64(math.MaxUint64)), new(uint64(1))
	if Sum(most, one) != nil || Sum(nil, one) != nil || Sum(one, nil) != nil || *Sum(one, one) != 2 {
		t.Error("want a sum that is right or unknown")
	}
}
