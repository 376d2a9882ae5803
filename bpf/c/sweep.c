// The hooks report memory only when it has changed by a step. Userspace runs this program every few seconds to send
// the smaller changes, which add up over a thousand idle processes, and those that no hook shows. It also deletes the
// entries that are no longer needed.
#include "shmem.h"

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
	if (space->teardown_key || !has_users(space->mm))
		return 0;
	refresh_counters(space, ALL_COUNTERS);
	if (charges_of(space) != space->sent_charged || space->figures.private != space->sent_private ||
	    space->unsent_doubt)
		send_memory(space, 0);
	else
		send_memory_if_due(space);
	return 0;
}

// Takes off the pages that a file of tmpfs has lost while they were in swap.
static __always_inline void check_size(struct file_entry *file)
{
	struct shmem_inode_info *info = shmem_info(file->inode);
	s64 held = *(volatile s64 *)&file->held, most = 0;

	// The inode may have been freed, and its memory used for something else.
	if (BPF_CORE_READ(info, vfs_inode.i_generation) == file->generation) {
		// Under the lock, the entry changes before the inode does.
		if (is_locked((u64)__builtin_preserve_access_index(&info->vfs_inode.i_data.i_pages)))
			return;
		most = BPF_CORE_READ(info, vfs_inode.i_data.nrpages) + BPF_CORE_READ(info, swapped);
	}
	if (held == *(volatile s64 *)&file->held)
		limit_file(file, most);
}

// Set by userspace: when the oldest open job began. A file that has not grown since then is no open job's.
u64 oldest_job_start;

static long sweep_file(void *map, u64 *inode, struct file_entry *file, void *unused)
{
	if (unsent_pages(file)) {
		send_file(file, 0);
	} else if (file->added_at < oldest_job_start || file->held <= 0) {
		file->held = 0;
		send_file(file, 0);
	} else if (file->can_swap) {
		check_size(file);
	}
	return 0;
}

SEC("raw_tp")
int sweep(void *ctx)
{
	bpf_for_each_map_elem(&spaces, sweep_space, NULL, 0);
	if (file_count)
		bpf_for_each_map_elem(&files, sweep_file, NULL, 0);
	return 0;
}
