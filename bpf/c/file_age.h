// A charge that frees shared memory does not say who made the page. Its file does,
// in part: a job can have made every page of a file that is younger than the job.
//
// An older file may have grown since, and nothing tells its pages apart. So all that it
// holds when it first loses a page is taken to be as old as the file. That errs on the
// high side, and only once for each file.
#pragma once
#include "counters.h"
#include "slots.h"

// Set by userspace, by the clock that stamps files: when a job last began with no
// other open, and when the newest job began.
s64 epoch, newest_start;

// Set by the loader if on_uncache cannot be loaded.
bool ages_unknown;

// A file that is older than the newest job. Files that collide take turns, and are measured anew.
struct old_file {
	u64 inode;
	s64 born;
	s64 measured_for; // newest_start at that time
	s64 old_pages;
};

struct old_file old_files[1 << SLOT_BITS];

// For each CPU, 1 more than the index of the old file whose page it is about to free.
u32 freeing[MAX_CPUS];

// Returns the birth of the file whose pages are being freed, or 0 if any job can have made them.
static __always_inline s64 birth_of_freed(s64 pages)
{
	u32 *slot = &freeing[bpf_get_smp_processor_id() % MAX_CPUS];
	u64 index = *slot - 1;

	barrier_var(index);
	if (index >= 1 << SLOT_BITS)
		return 0;
	*slot = 0;
	struct old_file *file = &old_files[index];
	if (file->old_pages <= 0)
		return 0;
	file->old_pages -= pages;
	return file->born;
}

static __always_inline s64 born_at(void *inode)
{
	void *info = inode - bpf_core_field_offset(struct shmem_inode_info, vfs_inode);
	s64 parts[2] = {};

	bpf_probe_read_kernel(parts, sizeof parts, info + bpf_core_field_offset(struct shmem_inode_info, i_crtime));
	return parts[0] * 1000000000 + parts[1];
}

// Fires just before the charge that frees a page of a file, with interrupts off.
SEC("tp_btf/mm_filemap_delete_from_page_cache")
int on_uncache(u64 *args)
{
	struct folio *folio = (void *)args[0];

	if (folio->mapping->host->i_sb->s_magic != TMPFS_MAGIC)
		return 0;
	void *inode = BPF_CORE_READ(folio, mapping, host);
	s64 born = born_at(inode);
	if (born >= newest_start)
		return 0;

	u64 index = hash_address((u64)inode);
	struct old_file *file = &old_files[index];
	if (file->born != born || file->inode != (u64)inode || file->measured_for != newest_start)
		*file = (struct old_file){(u64)inode, born, newest_start, folio->mapping->nrpages};
	freeing[bpf_get_smp_processor_id() % MAX_CPUS] = index + 1;
	return 0;
}
