// The hooks tell of memory in steps. Userspace runs the sweep every few seconds,
// to learn the rest: over a thousand idle processes it adds up.
#include "shared.h"

static long sweep_space(void *map, u64 *mm, struct space *space, void *unused)
{
	if (!space->mm) // a spare
		return 0;
	// Its teardown may have been skipped, or may be held up by a reader of /proc.
	if (space->processes <= 0) {
		if (space->abandoned)
			drop_space(space);
		else
			space->abandoned = true;
		return 0;
	}
	collect_charges(space);
	if (!space->destroyer && (space->figures.charged != space->sent_charged || space->figures.private != space->sent_private))
		send_memory(space, 0);
	return 0;
}

static long sweep_sharer(void *map, u32 *index, struct sharer *sharer, void *unused)
{
	flush_sharer(sharer);
	return 0;
}

SEC("raw_tp")
int sweep(void *ctx)
{
	bpf_for_each_map_elem(&spaces, sweep_space, NULL, 0);
	bpf_for_each_map_elem(&sharers, sweep_sharer, NULL, 0);
	if (young < sent_young)
		send_shared(NULL);
	return 0;
}
