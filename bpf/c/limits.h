// Which limit has made a system call fail. An error number has several causes, so each function here checks the
// kernel's state. It returns whether the failure is a refusal, and then fills in the limit and its value.
#pragma once
#include "cgroup.h"
#include "descriptors.h"
#include "refusal.h"
#include "syscall.h"

// Set by the loader: the sysctl vm.max_map_count, or 0 if that is unknown.
const volatile u32 max_mappings;

static __always_inline bool name_limit(struct refusal *refusal, enum limit limit, u64 value)
{
	refusal->limit = limit;
	refusal->value = value;
	return true;
}

// Returns 0 in a user namespace without a limit of its own.
static __always_inline u64 user_limit(u64 type)
{
	enum { UNLIMITED = 0x7fffffff };
	void *namespace = BPF_CORE_READ(bpf_get_current_task_btf(), real_cred, user_ns);
	u64 limit = word_at(namespace + bpf_core_field_offset(struct user_namespace, ucount_max), type);

	return limit < UNLIMITED ? limit : 0;
}

#define USER_LIMIT(type) \
	(bpf_core_enum_value_exists(enum ucount_type, type) ? user_limit(bpf_core_enum_value(enum ucount_type, type)) : 0)

// For EMFILE.
__noinline int find_file_limit(const struct call *call, struct refusal *refusal)
{
	if (!call || !refusal)
		return false;
	u64 limit = bpf_get_current_task_btf()->signal->rlim[RLIMIT_NOFILE].rlim_cur;
	bool is_inotify = call->number == SYS_INOTIFY_INIT || call->number == SYS_INOTIFY_INIT1;

	// Only these calls can fail so while descriptors are free.
	if (is_inotify || call->number == SYS_FANOTIFY_INIT || call->number == SYS_FCNTL) {
		if (count_descriptors(bpf_get_current_task()) < limit)
			return is_inotify && name_limit(refusal, LIMIT_WATCHERS, USER_LIMIT(UCOUNT_INOTIFY_INSTANCES));
	}
	return name_limit(refusal, LIMIT_OPEN_FILES, limit);
}

// Some tasks may have ended since the call has failed.
static __always_inline bool is_nearly_reached(u64 count, u64 limit) { return count + limit / 16 + 2 >= limit; }

// Returns the pids.max of a cgroup if that is reached, and otherwise 0.
__noinline int reached_task_limit(u64 address)
{
	struct pids_cgroup *group = (void *)address;
	u64 limit = BPF_CORE_READ(group, limit.counter);

	return is_nearly_reached(BPF_CORE_READ(group, counter.counter), limit) ? limit : 0;
}

static __always_inline u64 tasks_of_user(struct task_struct *task)
{
	void *counts = BPF_CORE_READ(task, real_cred, ucounts);

	if (bpf_core_field_exists(struct ucounts, rlimit))
		return word_at(counts + bpf_core_field_offset(struct ucounts, rlimit), 0);
	if (!bpf_core_enum_value_exists(enum ucount_type, UCOUNT_RLIMIT_NPROC))
		return 0;
	u64 type = bpf_core_enum_value(enum ucount_type, UCOUNT_RLIMIT_NPROC);
	return word_at(counts + bpf_core_field_offset(struct ucounts, ucount), type);
}

// For EAGAIN from a call that creates a process or a thread.
__noinline int find_task_limit(struct refusal *refusal)
{
	enum { MAX_LEVELS = 12 };
	struct task_struct *task = bpf_get_current_task_btf();
	u64 limit = task->signal->rlim[RLIMIT_NPROC].rlim_cur;

	if (!refusal)
		return false;
	if (task->real_cred->uid.val && is_nearly_reached(tasks_of_user(task), limit)) // It does not apply to root.
		return name_limit(refusal, LIMIT_USER_TASKS, limit);
	if (bpf_core_enum_value_exists(enum cgroup_subsys_id, pids_cgrp_id)) {
		struct pids_cgroup *group = cgroup_of(task, bpf_core_enum_value(enum cgroup_subsys_id, pids_cgrp_id));
#pragma nounroll
		for (int level = 0; level < MAX_LEVELS && group; level++) {
			u32 reached = reached_task_limit((u64)group);
			if (reached)
				return name_limit(refusal, LIMIT_CGROUP_TASKS, reached);
			group = (void *)BPF_CORE_READ(group, css.parent);
		}
	}
	// A new thread is also refused while another one is in execve.
	refusal->flags = FLAG_ROUTINE;
	return name_limit(refusal, LIMIT_OTHER_TASKS, 0);
}

enum { PROT_NONE, PROT_WRITE = 2 };
enum { MAP_SHARED = 1, MAP_NORESERVE = 0x4000, MAP_HUGETLB = 0x40000 };

// Programs ask for this much only to see what happens, so no limit is to blame.
#define HUGE_MAPPING (64ULL << 30)

// For ENOMEM from mmap, mremap or mprotect. A failure of brk gives no error number, but malloc then tries mmap.
__noinline int find_memory_limit(const struct call *call, struct refusal *refusal)
{
	if (!call || !refusal)
		return false;
	struct task_struct *task = bpf_get_current_task_btf();
	struct mm_struct *mm = task->mm;
	u64 size = call->args[1], protection = call->args[2], flags = 0;

	if (call->number == SYS_MMAP) {
		flags = call->args[3];
	} else if (call->number == SYS_MREMAP) {
		size = call->args[2] - call->args[1];
		protection = PROT_WRITE;
	}
	if (flags & MAP_HUGETLB)
		return false;
	// Allocators reserve addresses generously, and ask for fewer if that fails.
	if (protection == PROT_NONE || flags & MAP_NORESERVE)
		refusal->flags = FLAG_ROUTINE;

	if (size < HUGE_MAPPING) {
		u64 pages = (size + (1 << page_shift) - 1) >> page_shift;
		u64 limit = task->signal->rlim[RLIMIT_DATA].rlim_cur;
		if (protection & PROT_WRITE && !(flags & MAP_SHARED) && mm->data_vm + pages > limit >> page_shift)
			return name_limit(refusal, LIMIT_DATA, limit);
		limit = task->signal->rlim[RLIMIT_AS].rlim_cur;
		if (call->number != SYS_MPROTECT && mm->total_vm + pages > limit >> page_shift)
			return name_limit(refusal, LIMIT_ADDRESS_SPACE, limit);
		if (max_mappings && (u32)mm->map_count - max_mappings <= 1)
			return name_limit(refusal, LIMIT_MAPPINGS, max_mappings);
	}
	refusal->flags = FLAG_ROUTINE;
	return name_limit(refusal, LIMIT_OTHER_MEMORY, size);
}
