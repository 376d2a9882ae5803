// A zygote's children never exec. They say what they are by overwriting their
// arguments with a title, and have done so when they start their first thread.
#pragma once
#include "ring.h"

enum { TITLE_SIZE = 4096 };

static __always_inline const char *leader_name(void)
{
	return bpf_get_current_task_btf()->group_leader->comm;
}

// The ring hands out only constant sizes, so this is inlined for each.
static __always_inline bool send_title_in(u64 room, enum flag flags, const struct identity *id, struct process *process,
					  const char *start, u64 length, bool runs_on)
{
	struct title_record *record = reserve(sizeof *record + room, process->job, &process->account);

	if (!record)
		return false;
	record->header = header(KIND_TITLE, flags);
	record->process = *id;
	bpf_probe_read_kernel(record->name, sizeof record->name, leader_name());
	if (runs_on) {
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

// Must run in the process itself, while it has its mm.
static __noinline void send_title(const struct identity *id, struct process *process, struct mm_struct *mm)
{
	const char *start = (const char *)mm->arg_start;
	u64 length = mm->arg_end - mm->arg_start;
	char last = 0;

	// A long title runs on over the old environment, and so overwrites the last
	// NUL. Reading only to the title's own NUL keeps out of what remains of it.
	bpf_probe_read_user(&last, 1, start + length - 1);
	bool is_long = last || length > SHORT_LINE, sent;
	if (is_long && is_within_share(process->job, TITLE_SIZE, FOR_COMMAND_LINES))
		sent = send_title_in(TITLE_SIZE, 0, id, process, start, length, last);
	else
		sent = send_title_in(SHORT_LINE, is_long ? FLAG_CUT : 0, id, process, start, length, last);
	if (!sent)
		process->lossy = true; // at exit this is a copy, which lose cannot reach
}

// A program that writes a title joins its first two arguments, or moves them
// elsewhere. The kernel has left argc and argv at the start of the stack.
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

// Decides, as a process starts a thread, whether its title may tell something new.
// After an exec only a rewritten one does: it shows a Chromium that has no children.
// A forked child's is read again under each new name, which alone shows the
// process of Firefox's extensions.
static __always_inline bool takes_title(struct process *process, struct mm_struct *mm)
{
	bool is_first = process->title_due;
	u32 name = 0, earlier = process->titled_as;

	process->title_due = false;
	if (process->execs)
		return is_first && has_rewritten_arguments(mm);
	if (!is_first && !earlier)
		return false;
	bpf_probe_read_kernel(&name, sizeof name, leader_name());
	process->titled_as = name;
	return is_first || name != earlier;
}
