#!/bin/bash
# The script of the GitHub Action in action.yml, which describes the inputs.
set -euo pipefail
# shellcheck source=deploy/action/relay.sh
. "$GITHUB_ACTION_PATH/deploy/action/relay.sh"

# Messages never quote an input, because the runner could take a line of it for a workflow command.
fail() {
	echo "::error title=brood::$1"
	exit 125
}

warn() {
	echo "::warning title=brood::$*"
}

build() {
	command -v go >/dev/null ||
		fail "Building brood takes Go 1.21 or later. Add actions/setup-go before this step, or set the input 'brood'."
	# The job's own Go settings are meant for the job's own code.
	GOOS='' GOARCH='' GOFLAGS='' GOWORK=off GOTOOLCHAIN=auto CGO_ENABLED=0 \
		go -C "$GITHUB_ACTION_PATH" build -trimpath -buildvcs=false -o "$1" ./cmd/brood ||
		fail "Could not build brood; the cause is above. To use one that is installed, set the input 'brood'."
}

# add_flag NAME VALUE PATTERN EXPECTED passes an input on as the flag of the same name, unless it is empty.
add_flag() {
	[[ -n $2 ]] || return 0
	[[ $2 =~ ^($3)$ ]] || fail "The input '$1' must be $4."
	flags+=("--$1=$2")
}

# add_sudo tests sudo with a real run, because a sudoers rule may allow brood's private agent and nothing else.
add_sudo() {
	if brood run --sudo --quiet -- "$BASH" -c : </dev/null; then
		flags+=(--sudo)
	else
		warn "Could not collect through sudo; the cause is above. brood takes its next source." \
			"To skip sudo, set the input 'sudo' to false."
	fi
}

reports_in_summary() {
	local line count=0
	if [[ -f $GITHUB_STEP_SUMMARY ]]; then
		while IFS= read -r line; do
			[[ $line != *'### brood: '* ]] || count=$((count + 1))
		done <"$GITHUB_STEP_SUMMARY"
	fi
	echo "$count"
}

# mark_reported tells the Action's second step that this one takes care of the job summary.
mark_reported() {
	echo reported=true >>"$GITHUB_OUTPUT" || true
}

# supervise runs brood, and sets $status. The runner signals only this shell, so it forwards signals.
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
	local +x dir given size duration level flags more script before status relays=()
	[[ $RUNNER_OS == Linux ]] || fail "brood needs a Linux runner."
	[[ $BROOD_INPUT_RUN == *[![:space:]]* ]] || fail "The input 'run' is empty. Give the command to run."
	[[ -d ${BROOD_INPUT_DIRECTORY:=.} ]] || fail "The input 'working-directory' names no directory."
	[[ $BROOD_INPUT_SUDO =~ ^(true|false)$ ]] || fail "The input 'sudo' must be true or false."
	trap 'exit 130' INT # A step that is cancelled this early must not start its command.

	dir=$(mktemp -d "$RUNNER_TEMP/brood.XXXXXX")
	mkdir "$dir/bin"
	if [[ -z $BROOD_INPUT_BROOD ]]; then
		build "$dir/bin/brood"
	else
		if ! given=$(type -P -- "$BROOD_INPUT_BROOD") || [[ ! -x $given ]]; then
			fail "The input 'brood' names no executable. Leave it out to have brood built."
		fi
		ln -s -- "$(realpath -- "$given")" "$dir/bin/brood"
	fi
	export PATH=$dir/bin:$PATH # This also lets the command run `brood mark`.
	brood --version >/dev/null ||
		fail "The input 'brood' names a program that is no brood, is older than this Action, or cannot run here."

	# These patterns catch common mistakes by the input's name. brood itself checks the values fully.
	size='[0-9.]+ ?[A-Za-z]+' duration='([0-9.]+[a-z]+)+'
	level="$size|[0-9.]+%"
	flags=(--json "$dir/report.json" --html "$dir/report.html")
	flags+=(--markdown "$GITHUB_STEP_SUMMARY" --annotations "$dir/annotations")
	add_flag max-memory "$BROOD_INPUT_MAX_MEMORY" "$size" "a size with a unit, such as 2G"
	add_flag warn-at "$BROOD_INPUT_WARN_AT" "$level|off" "a size such as 2G, a percentage such as 80%, or off"
	add_flag stop-at "$BROOD_INPUT_STOP_AT" "$level" "a size such as 2G, or a percentage such as 95%"
	add_flag timeout "$BROOD_INPUT_TIMEOUT" "$duration" "a time with a unit, such as 20m"
	add_flag warn-stall "$BROOD_INPUT_WARN_STALL" "$duration|off" "a time with a unit, such as 5m, or off"
	add_flag checkpoint "$BROOD_INPUT_CHECKPOINT" "$duration|off" "a time with a unit, such as 5s, or off"
	[[ $BROOD_INPUT_SUDO == false ]] || add_sudo
	read -rd '' -a more <<<"$BROOD_INPUT_FLAGS" || true # read fails because it finds no NUL, but has read it all.
	printf '%s\n' "json=$dir/report.json" "html=$dir/report.html" >>"$GITHUB_OUTPUT"

	cd -- "$BROOD_INPUT_DIRECTORY"
	script=$BROOD_INPUT_RUN
	unset "${!BROOD_INPUT_@}"
	before=$(reports_in_summary)
	start_relays "$dir"
	supervise brood run "${flags[@]}" "${more[@]}" -- bash --noprofile --norc -eo pipefail -c -- "$script" \
		>"$dir/1" 2>"$dir/2"
	end_relays "$dir" 2>/dev/null # Bash would announce each kill.

	# If brood was killed, publish its last checkpoint. The second step cannot be relied on
	# for this, since the runner does not run it once the Action's own timeout-minutes have passed.
	if [[ $status != 0 && -s $dir/report.json && $(reports_in_summary) == "$before" ]]; then
		warn "brood ended with status $status before it wrote the job summary. This is the last report that it saved."
		brood report "$dir/report.json" --markdown "$GITHUB_STEP_SUMMARY" || true # Keep the job's status.
	fi
	mark_reported
	if [[ -s $dir/annotations ]]; then
		echo # A workflow command must begin its line, and the job may not have ended its last.
		cat "$dir/annotations" || true
	fi
	exit "$status"
}

main
