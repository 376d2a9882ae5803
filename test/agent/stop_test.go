package agent_test

import (
	"testing"

	"github.com/brood/brood/internal/testkit"
)

func TestAStopWithALongGraceBlocksNoOtherStop(t *testing.T) {
	withAgent(t, func(h *host) {
		// The first sleep lets the first stop arrive, and the second outlasts the agent's default grace.
		// If either is too short on a busy machine, the test checks less but does not fail.
		h.shell(alice, `brood job start --id build; sleep 600 & brood job stop --id build --grace 1h & sleep 1`).want(0)
		h.shell(alice, `sleep 2.5; timeout 20 brood job stop --id build --grace 0s --fail-on-leak`).want(123)
	})
}

func TestCleanUpSparesTheNextJobOfThatID(t *testing.T) {
	withAgent(t, func(h *host) {
		// On SIGTERM, the leak has another shell open a new job with the same ID, and ends only after that.
		h.shell(alice, `cd `+testkit.UserTempDir(t, alice)+`; mkfifo ready begin begun never
			sh -c 'read _ <begin; brood job start --id build; sleep 600 & echo $! >worker; echo >begun; wait' &
			brood job start --id build
			bash -c 'trap "echo >begin; read _ <begun; exit" TERM; echo >ready; while :; do read -t 0.05 _ <>never; done' &
			read _ <ready
			brood job stop --id build --grace 0s --kill-leaks
			kill -0 "$(cat worker)"`).want(0)
	})
}

func TestTheStopOfAnInnerJobIsNoLeak(t *testing.T) {
	withAgent(t, func(h *host) {
		// The inner job's leak is older than the outer job, and keeps its stop waiting.
		h.shell(alice, `cd `+testkit.UserTempDir(t, alice)+`; mkfifo begin begun
			sh -c 'read _ <begin; sleep 600 & echo >begun; wait' &
			brood job start --id inner --pid $!
			echo >begin; read _ <begun
			brood job start --id outer
			brood job stop --id inner --grace 1h &
			brood job stop --id outer --grace 1m --fail-on-leak`).want(0)
	})
}

func TestAFailedStopLeavesNoEarlierReport(t *testing.T) {
	withAgent(t, func(h *host) {
		h.shell(alice, `cd `+testkit.UserTempDir(t, alice)+`; echo mine >notes
			brood run -q --json job.json -- true
			brood job stop --id unknown --json job.json --html notes || { test ! -e job.json && test -s notes; }`).want(0)
	})
}

func TestAFailedOrCancelledHookedJobIsNoBaseline(t *testing.T) {
	withAgent(t, func(h *host) {
		// The second job's root handles a TERM from the shell above it, as under a runner's hook.
		h.shell(alice, `cd `+testkit.UserTempDir(t, alice)+`; mkfifo ready never
			sh -c 'brood job start --id failed; brood job stop --id failed --status 1 --json failed.json; :'
			bash -c 'trap "brood job stop --id cut --json cut.json; exit" TERM; brood job start --id cut
				echo >ready; while :; do read -t 0.05 _ <>never; done' &
			read _ <ready; kill $!; wait
			brood diff failed.json cut.json failed.json --quiet`).
			want(0, "1 is left out, as its job failed with status 1", "2 is left out, as its job was stopped by SIGTERM")
	})
}
