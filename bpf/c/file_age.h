// A charge that frees shared memory does not say who made the page. The age of its
// file tells whether a job can have done so.
#pragma once
#include "counters.h"

// Set by userspace: no open job began before this, by the clock that stamps files.
s64 epoch;

// A young file was made since the epoch, and a mixed one only written to since.
enum age { YOUNG, MIXED, OLD };

// Set by the loader if on_uncache cannot be loaded.
bool ages_unknown;

// The age of the page that each CPU is about to free.
u8 ages[MAX_CPUS];

static __always_inline enum age take_age(void)
{
	u8 *slot = &ages[bpf_get_smp_processor_id() % MAX_CPUS];
	enum age age = *slot;

	if (age != YOUNG)
		*slot = YOUNG;
	return ages_unknown ? MIXED : age;
}

static __always_inline s64 nanoseconds_at(const void *timespec)
{
	s64 parts[2] = {};

	bpf_probe_read_kernel(parts, sizeof parts, timespec);
	return parts[0] * 1000000000 + parts[1];
}

static __noinline s64 modified_at(void *inode)
{
	if (bpf_core_field_exists(struct inode, i_mtime_sec))
		return BPF_CORE_READ((struct inode *)inode, i_mtime_sec) * 1000000000 + BPF_CORE_READ((struct inode *)inode, i_mtime_nsec);
	if (bpf_core_field_exists(struct inode___hidden, __i_mtime))
		return nanoseconds_at(inode + bpf_core_field_offset(struct inode___hidden, __i_mtime));
	return nanoseconds_at(inode + bpf_core_field_offset(struct inode___plain, i_mtime));
}

// Fires just before the charge that frees a page of a file, with interrupts off.
SEC("tp_btf/mm_filemap_delete_from_page_cache")
int on_uncache(u64 *args)
{
	struct folio *folio = (void *)args[0];

	if (folio->mapping->host->i_sb->s_magic != TMPFS_MAGIC)
		return 0;
	void *inode = BPF_CORE_READ(folio, mapping, host);
	void *info = inode - bpf_core_field_offset(struct shmem_inode_info, vfs_inode);
	if (nanoseconds_at(info + bpf_core_field_offset(struct shmem_inode_info, i_crtime)) < epoch)
		ages[bpf_get_smp_processor_id() % MAX_CPUS] = modified_at(inode) < epoch ? OLD : MIXED;
	return 0;
}
