// A charge that frees shared memory does not say who allocated the page. The age of the page's file helps: a job can
// have allocated every page of a file that was created after the job began.
//
// An older file may have grown since then, and its old and new pages look alike. So all pages that it has when it
// first loses one are taken to be as old as the file. That can overstate a job's memory, but only once for each file.
#pragma once
#include "counters.h"
#include "slots.h"

// Set by userspace, on the clock of file timestamps. epoch is the last time that a job began while no other was open,
// and newest_start is when the newest job began.
s64 epoch, newest_start;

// Set by the loader if the kernel refuses on_cache_delete.
bool ages_unknown;

// A file that is older than the newest job. A file with the same hash replaces it, and it is then measured again.
struct old_file {
	u64 inode;
	s64 created;
	s64 measured_for; // newest_start at that time
	s64 old_pages;
};

struct old_file old_files[1 << SLOT_BITS];

// For each CPU, the index plus 1 of the old file whose page it is about to free, or 0.
u32 freeing[MAX_CPUS];

// Returns the creation time of the file whose pages are being freed, or 0 if any job can have allocated them.
static __always_inline s64 creation_of_freed_file(s64 pages)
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
	return file->created;
}

static __always_inline s64 creation_time(void *inode)
{
	void *info = inode - bpf_core_field_offset(struct shmem_inode_info, vfs_inode);
	s64 parts[2] = {};

	bpf_probe_read_kernel(parts, sizeof parts, info + bpf_core_field_offset(struct shmem_inode_info, i_crtime));
	return parts[0] * 1000000000 + parts[1];
}

// __filemap_remove_folio fires this tracepoint and then lowers NR_SHMEM, with interrupts off. So the next charge on
// this CPU is for this file.
SEC("tp_btf/mm_filemap_delete_from_page_cache")
int on_cache_delete(u64 *args)
{
	struct folio *folio = (void *)args[0];

	if (folio->mapping->host->i_sb->s_magic != TMPFS_MAGIC)
		return 0;
	void *inode = BPF_CORE_READ(folio, mapping, host);
	s64 created = creation_time(inode);
	if (created >= newest_start)
		return 0;

	u64 index = hash_address((u64)inode);
	struct old_file *file = &old_files[index];
	if (file->created != created || file->inode != (u64)inode || file->measured_for != newest_start)
		*file = (struct old_file){
			.inode = (u64)inode,
			.created = created,
			.measured_for = newest_start,
			.old_pages = folio->mapping->nrpages,
		};
	freeing[bpf_get_smp_processor_id() % MAX_CPUS] = index + 1;
	return 0;
}
