package util

import "testing"

func TestOne(t *testing.T) {}
