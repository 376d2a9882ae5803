// Userspace runs this to put a tracked process in the newest job, whose number its
// children then inherit. Writing the entry from there would race with the hooks.
#include "space.h"

// Set by userspace.
u32 enrolled_pid;

SEC("raw_tp")
int enrol(void *ctx)
{
	u32 pid = enrolled_pid;
	struct process *process = bpf_map_lookup_elem(&processes, &pid);

	if (!process)
		return 0;
	process->job = newest_job;
	struct space *space = space_of(process);
	if (space)
		space->job = newest_job;
	return 0;
}
