#!/bin/bash
# The script of the GitHub Action in action.yml, which describes the inputs.
set -euo pipefail

# Messages quote no input: a line of it could be taken for a workflow command.
fail() {
	echo "::error title=brood::$1"
	exit 125
}

build() {
	command -v go >/dev/null ||
		fail "Building brood takes Go 1.21 or later. Add actions/setup-go before this step, or set the input 'brood'."
	# The job's own Go settings are meant for the job's own code.
	GOOS='' GOARCH='' GOFLAGS='' GOWORK=off GOTOOLCHAIN=auto CGO_ENABLED=0 \
		go -C "$GITHUB_ACTION_PATH" build -trimpath -buildvcs=false -o "$1" ./cmd/brood ||
		fail "Could not build brood; the cause is above. To use one that is installed, set the input 'brood'."
}

[[ $RUNNER_OS == Linux ]] || fail "brood needs a Linux runner."
[[ $BROOD_INPUT_RUN == *[![:space:]]* ]] || fail "The input 'run' is empty. Give the command to run."
[[ -d ${BROOD_INPUT_DIRECTORY:=.} ]] || fail "The input 'working-directory' names no directory."

read -rd '' -a flags <<<"$BROOD_INPUT_FLAGS" || true # there is no NUL to end at
if [[ -n $BROOD_INPUT_MAX_MEMORY ]]; then
	size='^[0-9.]+ ?[A-Za-z]+$' # brood checks the rest
	[[ $BROOD_INPUT_MAX_MEMORY =~ $size ]] || fail "The input 'max-memory' must be a size with a unit, such as 2G."
	flags+=(--max-memory "$BROOD_INPUT_MAX_MEMORY")
fi
case $BROOD_INPUT_SUDO in
true) flags+=(--sudo) ;;
false) ;;
*) fail "The input 'sudo' must be true or false." ;;
esac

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
printf '%s\n' "json=$dir/report.json" "html=$dir/report.html" >>"$GITHUB_OUTPUT"

cd -- "$BROOD_INPUT_DIRECTORY"
script=$BROOD_INPUT_RUN
unset "${!BROOD_INPUT_@}"
# The command finds `brood mark` on its PATH, and exec lets a cancelled job's signals reach brood.
export PATH=$dir/bin:$PATH
exec brood run --json "$dir/report.json" --html "$dir/report.html" --markdown "$GITHUB_STEP_SUMMARY" "${flags[@]}" \
	-- bash --noprofile --norc -eo pipefail -c -- "$script"
