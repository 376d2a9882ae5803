// A title is a command line that a process has overwritten. The children of a browser's zygote never exec, so only
// their title says what they are. They have set it by the time they start their first thread.
#pragma once
#include "ring.h"

enum { TITLE_SIZE = 4096 };

static __always_inline const char *leader_name(void)
{
	return bpf_get_current_task_btf()->group_leader->comm;
}

// The size of a record must be a constant, so this is inlined once for each size.
static __always_inline bool send_title_in(u64 room, enum flag flags, const struct identity *id,
					  struct process *process, const char *start, u64 length, bool overflows)
{
	struct title_record *record = reserve(sizeof *record + room, process->job, &process->account);

	if (!record)
		return false;
	record->header = header(KIND_TITLE, flags);
	record->process = *id;
	bpf_probe_read_kernel(record->name, sizeof record->name, leader_name());
	if (overflows) {
		long copied = bpf_probe_read_user_str(record + 1, room, start);
		record->length = copied > 0 ? copied : 0;
	} else {
		barrier_var(length);
		if (length > room)
			length = room;
		record->length = bpf_probe_read_user(record + 1, length, start) ? 0 : length;
	}
	submit(record);
	return true;
}

// This must run in the process itself, while it still has its mm.
static __noinline void send_title(const struct identity *id, struct process *process, struct mm_struct *mm)
{
	const char *start = (const char *)mm->arg_start;
	u64 length = mm->arg_end - mm->arg_start;
	char last = 0;

	// A long title overflows the arguments into the environment, and so overwrites their last NUL. It is then read
	// only up to its own NUL, so that the rest of the environment is not copied.
	bpf_probe_read_user(&last, 1, start + length - 1);
	bool is_long = last || length > SHORT_LINE, sent;
	if (is_long && is_within_share(process->job, TITLE_SIZE, FOR_COMMAND_LINES))
		sent = send_title_in(TITLE_SIZE, 0, id, process, start, length, last);
	else
		sent = send_title_in(SHORT_LINE, is_long ? FLAG_CUT : 0, id, process, start, length, last);
	if (!sent)
		process->lossy = true; // At exit this is a copy of the entry, which count_loss cannot flag.
}

// A program that writes a title either joins its first two arguments or moves them elsewhere. Both show in argv[1],
// which the kernel has put on the stack after argc and argv[0].
static __always_inline bool has_rewritten_arguments(struct mm_struct *mm)
{
	u64 second = 0;
	char boundary = 0;

	bpf_probe_read_user(&second, sizeof second, (u64 *)mm->start_stack + 2);
	if (second <= mm->arg_start || second >= mm->arg_end)
		return second;
	bpf_probe_read_user(&boundary, 1, (char *)second - 1);
	return boundary;
}

// Called when a process starts a thread, this decides whether to read its title. After an exec, it is read once, and
// only if it was rewritten: that identifies a Chromium without children. The title of a forked child is read again
// whenever its name changes, since only the name identifies the process for Firefox's extensions.
static __always_inline bool should_read_title(struct process *process, struct mm_struct *mm)
{
	bool is_first = process->title_due;
	u32 name = 0, earlier = process->name_at_title;

	process->title_due = false;
	if (process->execs)
		return is_first && has_rewritten_arguments(mm);
	if (!is_first && !earlier)
		return false;
	bpf_probe_read_kernel(&name, sizeof name, leader_name());
	process->name_at_title = name;
	return is_first || name != earlier;
}
