#!/bin/bash
# A runner waits for whoever holds a step's output, and a process that the command leaves behind holds it.
# To end that process would break a job that still needs it. So the command writes to pipes of ours,
# and a relay copies each to the runner's until brood has exited.

# start_relays DIRECTORY makes the pipes 1 and 2 there, and puts their relays' PIDs into $relays.
start_relays() {
	local pipes=$1 fd
	for fd in 1 2; do
		if [[ $fd == 2 && /dev/fd/2 -ef /dev/fd/1 ]]; then
			ln -s 1 "$pipes/2" # One pipe for both keeps their lines in order.
			break
		fi
		mkfifo -m 600 "$pipes/$fd"
		(
			trap '' HUP INT QUIT TERM # A signal to the process group must not cut off the report.
			exec cat "$pipes/$fd" >&"$fd"
		) &
		relays[fd]=$!
	done
}

# end_relays DIRECTORY waits for each relay to reach the end of its pipe, but only for a second if a leak holds that.
end_relays() {
	local pipes=$1 fd drains=()
	trap '' HUP INT QUIT TERM # These would interrupt wait.
	for fd in "${!relays[@]}"; do
		# To open the pipe blocks unless it still has a writer. That writer's later output is
		# discarded, because it would die of a pipe without a reader.
		{
			sleep 1
			kill -KILL "${relays[fd]}"
			exec cat
		} >/dev/null <"$pipes/$fd" &
		drains[fd]=$!
	done
	for fd in "${!relays[@]}"; do
		if wait "${relays[fd]}" || (($? != 128 + 9)); then
			kill -KILL "${drains[fd]}" || true
			wait "${drains[fd]}" || true
		fi
	done
}
