#!/bin/sh
# A job hook for GitLab Runner's shell executor. Install it in config.toml:
#
#   [[runners]]
#     executor = "shell"
#     pre_build_script = ". /opt/brood/gitlab.sh; eval ${brood_run?} 3<<'BROOD_END'"
#     post_build_script = "BROOD_END"
#     environment = ["BROOD_STOP_FLAGS=--kill-leaks --remove-profiles"]
#
# The runner joins pre_build_script, the job's script and post_build_script into
# one text, so the hook gets the job's script as a here-document. If you have commands
# of your own in either setting, put them first, and the hook's line last.
#
# The report goes to the job's log. A failed gate fails the job. A failure of brood
# itself does not.

# $brood_run runs the script on descriptor 3, and exits with its status. In a subshell,
# neither its `exec` nor its EXIT trap can displace this shell's trap. This is no
# function, because the variables that the script declares would then be local.
# shellcheck disable=SC2016,SC2034 # pre_build_script evaluates it
brood_run='brood_read_script; (brood_enter_script; eval "$brood_script"); exit'

brood_read_script() {
	brood_script=$(cat <&3)
	# The runner cancels a job with TERM. With this trap, the shell first waits for the script.
	trap 'exit 1' TERM
	# In older runners' scripts, Bash turns any status into 1 when -e ends this shell.
	brood_options=$-
	set +e
}

brood_enter_script() {
	exec 3<&-
	trap 'exit 1' TERM
	case $brood_options in *e*) set -e ;; esac
	# shellcheck disable=SC2317 # a script's own trap may call this
	brood_stop() { exit "$1"; }
}

# brood_stop STATUS reports on the job, and exits with STATUS, or 123 if only a gate failed.
brood_stop() {
	set +e
	# Once the runner's shell is gone, the watcher reports.
	kill -0 $$ 2>/dev/null || exit "$1"
	brood_dismiss_watcher
	brood_report
	[ "$?,$1" = 123,0 ] && exit 123
	exit "$1"
}

brood_report() {
	# shellcheck disable=SC2086 # the flags must be split into words
	brood job stop --id "$brood_id" ${BROOD_STOP_FLAGS:-}
}

# brood_watch reports on a cancelled job whose script does not end. USR1 dismisses it.
brood_watch() {
	set +e
	# A runner that starts its jobs through su cancels one by killing only its own shell, $$.
	# Unlike a loop around sleep, tail adds no processes to the job while it waits for that.
	tail --pid=$$ -f /dev/null >/dev/null 2>&1 &
	trap 'kill -KILL $! 2>/dev/null; exit' USR1
	trap '' TERM # If it were trapped, Bash could lose a USR1 that comes with it.
	exec >&2 # The hook goes on once stdout is closed.
	wait $!
	if [ $? -gt 128 ]; then
		# The process group got TERM. A script that ignores it will be killed along with the hook.
		sleep 5 &
		wait $!
		brood job show --id "$brood_id"
	elif ! kill -0 $$ 2>/dev/null; then
		echo "brood: the runner's shell has ended, so no gate can fail this job any more"
		brood_report
	fi
}

brood_dismiss_watcher() {
	# If the watcher has ended, its PID may belong to another job, which has another output.
	# shellcheck disable=SC3013 # every sh on Linux has -ef
	if [ "/proc/$brood_watcher/fd/2" -ef "/proc/$$/fd/2" ]; then
		kill -USR1 "$brood_watcher" || true
	fi
}

brood_id=gl-$CI_JOB_ID
# The watcher is no child of this shell, so that a script's `wait` does not wait for it.
brood_watcher=$(
	brood_watch &
	echo $!
)
if brood job start --id "$brood_id"; then
	trap 'brood_stop $?' EXIT
else
	brood_dismiss_watcher
	echo "brood failed; the job goes on without it" >&2
fi
