// sched_process_fork fires in the creator, after the child is complete and
// before it is woken. So the child is tracked before its first instruction, its
// record precedes all others about it, and `parent` is its true creator even
// under CLONE_PARENT.
#include "birth.h"
#include "title.h"

// Set by userspace: the next process that this thread creates starts a tree.
u32 launcher;

SEC("tp_btf/sched_process_fork")
int on_fork(u64 *args)
{
	struct task_struct *parent = (void *)args[0], *child = (void *)args[1];
	struct identity creator_id = identify(parent);
	struct process *creator = find_process(&creator_id);
	struct mm_struct *mm = child->mm;

	if (child->tgid == parent->tgid) {
		if (creator && creator->title_due && mm)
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

	// A census can come upon the child first.
	struct identity id = identify(child);
	if (!id.pid || find_process(&id))
		return 0;
	struct process fresh = {
		.start = id.start,
		.creator = creator_id,
		.account = creator ? creator->account : creator_id,
		.title_due = true,
		.below_zygote = creator && creator->below_zygote,
	};
	struct process *process = enter(&id, &fresh);
	if (!process) {
		lose_to_map(&fresh.account);
		return 0;
	}

	if (mm != parent->mm) {
		open_space(process, id.pid, mm);
	} else if (creator) {
		struct space *shared = space_of(creator);
		if (shared)
			join_space(process, shared, creator->mm);
	}
	announce(KIND_FORK, &id, process, child, thread);
	return 0;
}
