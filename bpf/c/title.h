// A zygote's children never exec. They say what they are by overwriting their
// arguments with a title, and have done so when they start their first thread.
#pragma once
#include "ring.h"

enum { TITLE_SIZE = 4096 };

// The ring hands out only constant sizes, so this is inlined for each.
static __always_inline bool send_title_in(u64 room, enum flag flags, const struct identity *id, struct process *process,
					  const char *start, u64 length, bool runs_on)
{
	struct title_record *record = reserve(sizeof *record + room, process->job, &process->account);

	if (!record)
		return false;
	record->header = header(KIND_TITLE, flags);
	record->process = *id;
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

	process->title_due = false;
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
