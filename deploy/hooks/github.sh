#!/bin/sh
# Job hooks for a self-hosted GitHub Actions runner. The runner passes a hook no
# argument, so job-started.sh and job-completed.sh are links to this file. Copy
# all three, and name the links in the runner's .env:
#
#   ACTIONS_RUNNER_HOOK_JOB_STARTED=/opt/brood/job-started.sh
#   ACTIONS_RUNNER_HOOK_JOB_COMPLETED=/opt/brood/job-completed.sh
#   BROOD_STOP_FLAGS=--kill-leaks --remove-profiles
#
# The runner starts service and job containers after the first hook and removes them
# before the second, so they count in the job and are no leaks. It runs the second
# hook after a cancel or a time limit too.
#
# A failed gate fails the job. A failure of brood itself does not.

# The ID includes the runner, because the jobs of a matrix differ in nothing else.
# It may be cut short, so the most distinctive parts come first.
id=$(printf 'gh-%s-%s-%s-%s' "$GITHUB_RUN_ID" "${GITHUB_RUN_ATTEMPT:-1}" "$RUNNER_NAME" "$GITHUB_JOB" |
	LC_ALL=C tr -c 'A-Za-z0-9_.-' _ | cut -c -128)

status=0
case ${0##*/} in
*started*)
	brood job start --id "$id" || status=$?
	;;
*completed*)
	# shellcheck disable=SC2086 # the flags must be split into words
	brood job stop --id "$id" ${GITHUB_STEP_SUMMARY:+--markdown "$GITHUB_STEP_SUMMARY"} \
		${BROOD_STOP_FLAGS:-} || status=$?
	;;
*)
	echo "run this as job-started.sh or job-completed.sh" >&2
	exit 2
	;;
esac

case $status in
0 | 123) exit $status ;;
*) echo "::warning::brood failed with status $status; the job goes on without it" ;;
esac
