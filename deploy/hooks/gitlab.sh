#!/bin/sh
# A job hook for GitLab Runner's shell executor. Source it in config.toml:
#
#   [[runners]]
#     executor = "shell"
#     pre_build_script = ". /opt/brood/gitlab.sh"
#     environment = ["BROOD_STOP_FLAGS=--kill-leaks --remove-profiles"]
#
# The runner puts pre_build_script, the job's script and post_build_script into
# one shell, which exits at the first failure. A post_build_script would miss the
# failed jobs, which leak most, so this hook stops the job from an EXIT trap.
#
# The hook cannot apply gates or clean up in a job whose script sets its own EXIT
# trap, which replaces this one, or ends in `exec`, after which no trap runs. The
# agent then closes the job when the shell ends, and keeps its report. To keep the
# gates, drop the `exec`, and end a trap of your own with brood_stop:
#
#   trap 'status=$?; my_cleanup || true; brood_stop $status' EXIT
#
# A failed gate fails the job. A failure of brood itself does not.

brood_stop() {
	brood_job_status=$1 brood_status=0
	# shellcheck disable=SC2086 # the flags must be split into words
	brood job stop --id "gl-$CI_JOB_ID" ${BROOD_STOP_FLAGS:-} || brood_status=$?
	if [ "$brood_job_status" -eq 0 ] && [ "$brood_status" -eq 123 ]; then
		exit 123
	fi
	exit "$brood_job_status"
}

if brood job start --id "gl-$CI_JOB_ID"; then
	trap 'brood_stop $?' EXIT
else
	echo "brood failed; the job goes on without it" >&2
fi
