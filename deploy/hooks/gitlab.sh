#!/bin/sh
# A job hook for GitLab Runner's shell executor. Source it in config.toml:
#
#   [[runners]]
#     executor = "shell"
#     pre_build_script = ". /opt/brood/gitlab.sh"
#     environment = ["BROOD_STOP_FLAGS=--kill-leaks --remove-profiles"]
#
# The report goes to the job's log. A failed gate fails the job. A failure of brood
# itself does not.
#
# The runner puts pre_build_script, the job's script and post_build_script into one
# shell, which exits at the first failure. So the hook stops the job from an EXIT trap,
# and follows the script's own `trap` and `exec` commands. It can do that only under Bash,
# and not behind `command` or inside a function or a sourced file. A job that evades it still
# gets its report and clean-up, but no gate can fail it, and the log says so. These settings
# hand the hook the whole script instead, which covers those cases too. Put commands of your
# own before them:
#
#     pre_build_script = ". /opt/brood/gitlab.sh; eval ${brood_run?} 3<<'BROOD_END'"
#     post_build_script = "BROOD_END"

# shellcheck disable=SC2119,SC2120,SC3049 # it misreads the stand-ins for exec and trap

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
}

# brood_stop STATUS reports on the job, and exits with STATUS, or 123 if only a gate failed.
brood_stop() {
	brood_is_job_shell || command exit "$1"
	set +e
	# Once the runner's shell is gone, the watcher reports.
	kill -0 $$ 2>/dev/null || command exit "$1"
	brood_dismiss_watcher
	brood_report --status "$(($1 & 255))"
	[ "$?,$1" = 123,0 ] && command exit 123
	command exit "$1"
}

# The runner may evaluate the job in a subshell, so $$ cannot tell this.
brood_is_job_shell() {
	# shellcheck disable=SC2034 # the other fields need somewhere to go
	read -r brood_pid brood_rest </proc/self/stat
	[ "$brood_pid" = "${brood_shell:=$brood_pid}" ]
}

brood_report() {
	# shellcheck disable=SC2086 # the flags must be split into words
	"$brood_path" job stop --id "$brood_id" "$@" ${BROOD_STOP_FLAGS:-}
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
		# A longer sleep could be taken for a leak of the job's.
		for _ in 1 2 3 4 5 6 7 8 9 10; do
			kill -0 $$ 2>/dev/null || break
			sleep 0.5 &
			wait $!
		done
		kill -0 $$ 2>/dev/null && "$brood_path" job show --id "$brood_id"
	fi
	if ! kill -0 $$ 2>/dev/null; then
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
brood_path=$(command -v brood) || brood_path=brood # The script may change PATH.
brood_is_job_shell
# The watcher is no child of this shell, so that a script's `wait` does not wait for it.
brood_watcher=$(
	brood_watch &
	echo $!
)
if ! brood job start --id "$brood_id"; then
	brood_dismiss_watcher
	echo "brood failed; the job goes on without it" >&2
	return 0
fi
trap 'brood_stop $?' EXIT

# The rest needs Bash outside its POSIX mode, in which no function can replace a special builtin.
# shellcheck disable=SC3028,SC3044
if [ -z "${BASH_VERSION-}" ] || shopt -qo posix; then return 0; fi

# brood_intercept runs before each of the script's commands. It replaces a builtin for that one command alone,
# because a function would undo `exec >log`, and change the scope of the traps ERR, DEBUG and RETURN.
# shellcheck disable=SC2317,SC3028,SC3044 # the DEBUG trap calls this, under Bash
brood_intercept() {
	unset -f exec trap
	brood_command=$BASH_COMMAND
	case ${brood_command%% *} in *=*) # Assignments come first.
		case $brood_command in *" exec "*) brood_command="exec ${brood_command#* exec }" ;; esac ;;
	esac
	case $brood_command in
	"exec "[\<\>\&\{]* | "exec "[0-9][\<\>]* | "exec "[0-9][0-9][\<\>]* | "exec "[0-9][0-9][0-9][\<\>]*) ;;
	"exec "*) exec() { brood_exec "$@"; } ;;
	"trap - "*ERR* | "trap "*" DEBUG"* | "trap "*" RETURN"*) ;;
	"trap "[!-]* | "trap - "* | "trap -- "*) trap() { brood_trap "$@"; } ;;
	esac
}

# brood_exec runs the command as a child. As after a real exec, the script's own EXIT trap does not run.
brood_exec() {
	if [ $# = 0 ] || ! brood_is_job_shell; then
		command exec "$@"
		return
	fi
	command trap 'brood_stop $?' EXIT
	(command exec "$@") && command exit
	command exit
}

# brood_trap sets a trap. If that is for EXIT, it puts the hook's own commands around the script's.
brood_trap() {
	command trap "$@" || return
	brood_is_job_shell || return 0
	[ "$1" != -- ] || shift
	brood_action=-
	if [ $# -gt 1 ]; then brood_action=$1 && shift; fi
	[ "$brood_action" != - ] || brood_action=
	case " $* " in *" "[Ee][Xx][Ii][Tt]" "* | *" 0 "*)
		command trap "brood_begin_exit \$? && :
			$brood_action
			brood_stop \$brood_exit_status" EXIT
		;;
	esac
}

# brood_begin_exit STATUS sees to it that the script's EXIT trap cannot end the shell before brood_stop.
# shellcheck disable=SC2317,SC3041,SC3047 # the EXIT trap calls this, under Bash
brood_begin_exit() {
	brood_exit_status=$1
	exit() { brood_stop "${1:-$brood_exit_status}"; }
	set -E
	command trap 'case $- in *e*) brood_stop $? ;; esac' ERR
	return "$1"
}

# The argument restores $_, and the redirection keeps this out of a trace by `set -x`.
# shellcheck disable=SC3028,SC3047
trap '{ brood_intercept "$_"; } 2>/dev/null' DEBUG
