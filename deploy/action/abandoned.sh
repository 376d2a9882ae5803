#!/bin/bash
# The second step of the GitHub Action in action.yml. It runs if the runner left the first step without
# signalling it. It cancels the job, and adds the report to this step's summary, since the first's is closed.
set -euo pipefail
dir=${BROOD_REPORT%/*}
brood=$dir/bin/brood

# A brood that has exited has no executable, and its PID may be another process's by now.
is_running() { [[ /proc/$pid/exe -ef $brood ]]; }

if [[ -s $dir/pid ]] && read -r pid <"$dir/pid" && is_running; then
	kill -TERM "$pid" || true
	# brood saves a report at once, and the final one if the job ends within these 5 s.
	for ((tries = 0; tries < 50; tries++)); do
		is_running || break
		sleep 0.1
	done
fi
if [[ -s $BROOD_REPORT ]]; then
	"$brood" report "$BROOD_REPORT" --markdown "$GITHUB_STEP_SUMMARY"
fi
