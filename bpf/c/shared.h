// Shared memory: pages of tmpfs, which also backs memfds, shared anonymous
// mappings and System V segments. They outlive address spaces, so they are summed
// by process, and userspace is told the changes.
#pragma once
#include "space.h"

enum { SHARERS = 1024 };

// A process with the pages that it has made or freed since its last record. The
// entry outlasts the exit hook, after which the process's files are closed.
struct sharer {
	struct identity id;
	s64 unsent;
	s64 file_born; // of the unsent pages, as in shared_record
	s64 sent;
	s32 tgid;
	s32 last_added;
	u32 job;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, SHARERS);
	__type(key, u32);
	__type(value, struct sharer);
} sharers SEC(".maps");

// The pages that anybody has made since the epoch and that still exist. No job that
// began later can have more, whoever has freed its pages.
s64 young, sent_young;

static __always_inline u32 sharer_index(struct task_struct *task) { return (u32)task->tgid % SHARERS; }

static __always_inline struct sharer *sharer_at(u32 index) { return bpf_map_lookup_elem(&sharers, &index); }

static __always_inline bool is_sharer(const struct sharer *sharer, struct task_struct *task)
{
	return sharer->tgid == task->tgid && sharer->id.start == task->group_leader->start_boottime;
}

// If the ring is full, the change waits for the next record.
__noinline int send_shared(struct sharer *sharer)
{
	struct shared_record *record = try_reserve(sizeof *record, sharer ? sharer->job : 0);

	if (!record)
		return 0;
	record->header = header(KIND_SHARED, 0);
	record->process = sharer ? sharer->id : (struct identity){};
	record->change = sharer ? sharer->unsent : 0;
	note_growth(record->change);
	record->young = sent_young = young;
	record->file_born = sharer ? sharer->file_born : 0;
	if (sharer) {
		__sync_fetch_and_add(&sharer->unsent, -record->change);
		sharer->sent += record->change;
	}
	submit(record);
	return 0;
}

static __always_inline void flush_sharer(struct sharer *sharer)
{
	if (sharer && sharer->unsent)
		send_shared(sharer);
}

static __always_inline void claim_sharer(struct sharer *sharer, struct task_struct *task, const struct identity *id, u32 job)
{
	flush_sharer(sharer);
	if (sharer->unsent)
		lose(&sharer->id, RING_FULL);
	*sharer = (struct sharer){.id = *id, .tgid = task->tgid, .job = job};
}

u32 last_exited;

// Keeps an exiting process known. Nothing tells when its last file is closed, but
// by the next exit it nearly always is.
static __noinline void remember_sharer(struct task_struct *task, const struct identity *id, u32 job)
{
	u32 index = sharer_index(task);
	struct sharer *sharer = sharer_at(index);

	flush_sharer(sharer_at(last_exited));
	last_exited = index;
	if (sharer)
		claim_sharer(sharer, task, id, job);
}
