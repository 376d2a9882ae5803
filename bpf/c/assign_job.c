// Userspace runs this program to move a tracked process to the newest job's share of the ring. Its future children
// inherit that. If userspace wrote the entry itself, it could overwrite a change that a hook has just made.
#include "space.h"

// Set by userspace.
u32 pid_to_assign;

SEC("raw_tp")
int assign_job(void *ctx)
{
	u32 pid = pid_to_assign;
	struct process *process = bpf_map_lookup_elem(&processes, &pid);

	if (!process)
		return 0;
	process->job = newest_job;
	struct space *space = space_of(process);
	if (space)
		space->job = newest_job;
	return 0;
}
