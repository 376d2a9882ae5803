// Shared memory: the pages of tmpfs, which also backs memfds, shared anonymous mappings and System V segments. These
// pages outlive address spaces, so they are counted by the process that allocates or frees them, and the records
// carry changes instead of totals.
#pragma once
#include "space.h"

enum { SHMEM_USERS = 1024 };

// The shared pages that one process has allocated or freed. The entry outlives the exit hook, because the kernel
// closes a process's files, and so frees their pages, only after that.
struct shmem_user {
	struct identity id;
	s64 unsent;       // the change since the last record
	s64 file_created; // as in shared_record, for the unsent pages
	s64 sent;         // the sum of all records
	s32 tgid;
	s32 last_added; // the last change, for handle_swap_cache
	u32 job;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, SHMEM_USERS);
	__type(key, u32);
	__type(value, struct shmem_user);
} shmem_users SEC(".maps");

// The shared pages that anyone on the host has allocated since the epoch (see file_age.h) and that still exist. This
// is an upper bound for every open job, even if an outsider has freed the job's pages.
s64 new_pages, sent_new_pages;

static __always_inline u32 shmem_user_index(struct task_struct *task) { return (u32)task->tgid % SHMEM_USERS; }

static __always_inline struct shmem_user *shmem_user_at(u32 index) { return bpf_map_lookup_elem(&shmem_users, &index); }

static __always_inline bool is_shmem_user(const struct shmem_user *user, struct task_struct *task)
{
	return user->tgid == task->tgid && user->id.start == task->group_leader->start_boottime;
}

// Sends a process's unsent change, or with NULL only the host's count. If the ring is full, the change waits for the
// next record.
__noinline int send_shared(struct shmem_user *user)
{
	struct shared_record *record = try_reserve(sizeof *record, user ? user->job : 0);

	if (!record)
		return 0;
	record->header = header(KIND_SHARED, 0);
	record->process = user ? user->id : (struct identity){};
	record->change = user ? user->unsent : 0;
	note_growth(record->change);
	record->new_pages = sent_new_pages = new_pages;
	record->file_created = user ? user->file_created : 0;
	if (user) {
		__sync_fetch_and_add(&user->unsent, -record->change);
		user->sent += record->change;
	}
	submit(record);
	return 0;
}

static __always_inline void flush_shmem_user(struct shmem_user *user)
{
	if (user && user->unsent)
		send_shared(user);
}

// Hands an entry over to a process, after sending what its previous user had left unsent.
static __always_inline void claim_shmem_user(struct shmem_user *user, struct task_struct *task,
					     const struct identity *id, u32 job)
{
	flush_shmem_user(user);
	if (user->unsent)
		count_loss(&user->id, RING_FULL);
	*user = (struct shmem_user){.id = *id, .tgid = task->tgid, .job = job};
}

u32 last_exited_user;

// Gives an exiting process an entry, so that the pages that its last files free are still attributed to it. No hook
// shows when those are closed. It has nearly always happened by the next exit, so that one sends the change.
static __noinline void keep_exiting_user(struct task_struct *task, const struct identity *id, u32 job)
{
	u32 index = shmem_user_index(task);
	struct shmem_user *user = shmem_user_at(index);

	flush_shmem_user(shmem_user_at(last_exited_user));
	last_exited_user = index;
	if (user)
		claim_shmem_user(user, task, id, job);
}
