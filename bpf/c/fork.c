// sched_process_fork fires in the creator, after the child is complete and
// before it is woken. So the child is tracked before its first instruction, its
// record precedes all others about it, and `parent` is its true creator even
// under CLONE_PARENT.
#include "backup.h"
#include "birth.h"
#include "title.h"

// Set by userspace: the next process that this thread creates starts a tree.
u32 launcher;

BACKUP(fork, FORK_HOOK, 1)

SEC("tp_btf/sched_process_fork")
int on_fork(u64 *args)
{
	struct task_struct *parent = (void *)args[0], *child = (void *)args[1];
	struct identity creator_id = identify(parent);
	struct process *creator = find_process(&creator_id);
	struct mm_struct *mm = child->mm;

	ENTER(fork, FORK_HOOK, args, child);
	if (child->tgid == parent->tgid) {
		if (creator && mm && takes_title(creator, mm))
			send_title(&creator_id, creator, mm);
		return 0;
	}
	if (!mm || (!creator && !follow_host && !launcher))
		return 0;
	u32 thread = thread_id(parent);
	if (!creator && !follow_host) {
		if (thread != launcher)
			return 0;
		launcher = 0;
	}

	// The backup can run this hook a second time. Any other entry under the child's
	// PID is that of a process whose exit was missed.
	struct identity id = identify(child);
	struct process *earlier = bpf_map_lookup_elem(&processes, &id.pid);
	if (!id.pid || (earlier && earlier->start == id.start))
		return 0;
	if (earlier)
		lose(&earlier->account, RUN_SKIPPED);
	struct process fresh = {
		.start = id.start,
		.creator = creator_id,
		.account = creator ? creator->account : creator_id,
		.job = creator ? creator->job : follow_host ? 0 : newest_job,
		.title_due = true,
		.below_zygote = creator && creator->below_zygote,
	};
	struct process *process = enter(&id, &fresh);
	if (!process) {
		lose(&fresh.account, MAP_FULL);
		return 0;
	}

	struct space *origin = creator ? space_of(creator) : NULL;
	if (mm != parent->mm) {
		struct space *copy = open_space(process, id.pid, mm);
		if (copy && origin && follows_charges) {
			relate(copy);
			if (!origin->related) {
				retake(origin, MM_COUNTERS);
				relate(origin);
			}
		}
	} else if (origin) {
		join_space(process, origin);
	}
	announce(KIND_FORK, &id, process, child, thread);
	return 0;
}
