package model_test

import (
	"testing"

	"github.com/brood/brood/internal/event"
	"github.com/brood/brood/internal/model"
)

func TestALaunchClaimsOnlyItsOwnersChild(t *testing.T) {
	m := model.New()
	m.Expect(model.Spec{Owner: 1000}, 10, 0)
	m.Expect(model.Spec{}, 11, 0)
	for fork, want := range map[event.Fork]bool{
		{Thread: 10, UID: 1000}: false,
		{Thread: 10, UID: 1001}: true,
		{Thread: 10, UID: 0}:    true,
		{Thread: 11, UID: 1001}: false,
		{Thread: 12, UID: 1001}: false,
	} {
		if got := m.ClaimsStranger(fork); got != want {
			t.Errorf("thread %d as user %d: %v, want %v", fork.Thread, fork.UID, got, want)
		}
	}
}
