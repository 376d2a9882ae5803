#!/bin/bash
# Usage: run.sh DIRECTORY SCRIPT FLAG...
#
# Runs the GitHub Action's command under brood. command.js starts it, and report.js describes the directory.
set -euo pipefail
# shellcheck source=deploy/action/relay.sh
. "${BASH_SOURCE[0]%/*}/relay.sh"

reports_in_summary() {
	local line count=0
	if [[ -f $GITHUB_STEP_SUMMARY ]]; then
		while IFS= read -r line; do
			[[ $line != *'### brood: '* ]] || count=$((count + 1))
		done <"$GITHUB_STEP_SUMMARY"
	fi
	echo "$count"
}

# mark_reported tells the Action's post step that this one takes care of the job summary.
mark_reported() {
	echo reported=true >>"$GITHUB_STATE" || true
}

# supervise runs brood, and sets $status. Only this shell gets the step's signals, so it forwards them.
supervise() {
	# Bash would give a command in the background no stdin, and have it ignore INT and QUIT.
	(
		trap - INT QUIT
		echo "$BASHPID" >"$dir/pid"
		exec "$@"
	) <&0 &
	local pid=$! signal signalled=true
	for signal in INT TERM HUP QUIT; do
		# A signalled brood writes the summary before the runner kills this shell.
		# shellcheck disable=SC2064 # $signal and $pid must be expanded now
		trap "signalled=true; kill -$signal $pid 2>/dev/null || true; mark_reported" "$signal"
	done
	# A trapped signal interrupts wait, so wait again until the command has exited.
	while $signalled; do
		signalled=false status=0
		wait "$pid" 2>/dev/null || status=$?
	done
}

main() {
	# The job may export variables of these names, and its command must still see their values.
	local +x dir=$1 before status relays=()
	trap 'exit 130' INT # A step that is cancelled this early must not start its command.
	before=$(reports_in_summary)
	start_relays "$dir"
	supervise "$dir/brood" run --markdown "$GITHUB_STEP_SUMMARY" "${@:3}" -- \
		bash --noprofile --norc -eo pipefail -c -- "$2" >"$dir/1" 2>"$dir/2"
	end_relays "$dir" 2>/dev/null # Bash would announce each kill.

	# If brood was killed, publish its last checkpoint.
	if [[ $status != 0 && -s $dir/report.json && $(reports_in_summary) == "$before" ]]; then
		echo "::warning title=brood::brood ended with status $status before it wrote the job summary." \
			"This is the last report that it saved."
		"$dir/brood" report "$dir/report.json" --markdown "$GITHUB_STEP_SUMMARY" || true # Keep the job's status.
	fi
	mark_reported
	if [[ -s $dir/annotations ]]; then
		echo # A workflow command must begin its line, and the job may not have ended its last.
		cat "$dir/annotations" || true
	fi
	exit "$status"
}

main "$@"
