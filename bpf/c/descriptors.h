// Counting a process's open descriptors. That is done at each mark, and when it is refused one more, which shows the
// test that has taken the most. Most tables have one to four words of bits, and an unchanged count is not sent.
#pragma once
#include "ring.h"

// A larger table than these allow is not counted.
enum { WORD_BITS = 64, BLOCK_WORDS = 32, MAX_BLOCKS = 32 };

__noinline int count_bits_at(u64 address)
{
	return __builtin_popcountll(word_at((void *)address, 0));
}

__noinline int count_bits_in_block(u64 address, u64 end)
{
	int count = 0;

#pragma nounroll
	for (int i = 0; i < BLOCK_WORDS && address < end; i++, address += sizeof(u64))
		count += count_bits_at(address);
	return count;
}

// Returns 0 if the count is unknown.
__noinline int count_descriptors(u64 task)
{
	struct fdtable *table = BPF_CORE_READ((struct task_struct *)task, files, fdt);
	u64 address = (u64)BPF_CORE_READ(table, open_fds);
	u64 end = address + BPF_CORE_READ(table, max_fds) / WORD_BITS * sizeof(u64);
	int count = 0;

#pragma nounroll
	for (int i = 0; i < MAX_BLOCKS && address < end; i++, address += BLOCK_WORDS * sizeof(u64))
		count += count_bits_in_block(address, end);
	return address < end ? 0 : count;
}

// The task is one of the process's threads.
__noinline int send_descriptors(const struct identity *id, u64 task)
{
	if (!id)
		return 0;
	struct identity key = *id;
	struct process *process = find_process(&key);
	if (!process)
		return 0;
	u32 count = count_descriptors(task);
	if (count == process->descriptors)
		return 0;
	struct descriptors_record *record = reserve(sizeof *record, process->job, &process->account);
	if (!record)
		return 0;
	process->descriptors = count;
	record->header = header(KIND_DESCRIPTORS, 0);
	record->process = key;
	record->count = count;
	submit(record);
	return 0;
}
