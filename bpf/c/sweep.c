// The hooks report memory only when it has changed by a step. Userspace runs this program every few seconds to send
// the smaller changes, which add up over a thousand idle processes. It also deletes unused address spaces.
#include "shared.h"

static long sweep_space(void *map, u64 *mm, struct space *space, void *unused)
{
	if (!space->mm) // This is a spare entry.
		return 0;
	// The hook for its teardown may have been skipped, or a reader of /proc may be delaying the teardown. So the
	// entry is kept until the next sweep, but no longer.
	if (space->processes <= 0) {
		if (space->seen_unused)
			drop_space(space);
		else
			space->seen_unused = true;
		return 0;
	}
	collect_charges(space);
	if (!space->teardown_task &&
	    (space->figures.charged != space->sent_charged || space->figures.private != space->sent_private))
		send_memory(space, 0);
	return 0;
}

static long sweep_shmem_user(void *map, u32 *index, struct shmem_user *user, void *unused)
{
	flush_shmem_user(user);
	return 0;
}

SEC("raw_tp")
int sweep(void *ctx)
{
	bpf_for_each_map_elem(&spaces, sweep_space, NULL, 0);
	bpf_for_each_map_elem(&shmem_users, sweep_shmem_user, NULL, 0);
	if (new_pages < sent_new_pages)
		send_shared(NULL);
	return 0;
}
