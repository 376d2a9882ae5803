// Runs once, as brood itself and before any hook, to learn what the kernel
// tells no unprivileged reader.
#include "counters.h"
#include "process.h"

// Set by the loader: how many PID namespaces lie between brood's /proc and brood.
const volatile u32 namespaces_below_proc;

// What brood's time namespace adds to the boot clock.
s64 boot_offset;

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, u64);
} yardstick SEC(".maps");

// A pointer that has been through memory is a number to the verifier.
volatile u64 address;

// Every per-CPU pointer gets the same offset on one CPU. Measuring it on a map
// of our own needs no kallsyms, and works on every architecture.
static __noinline void measure_cpu_offsets(void)
{
	u64 base = 0;
	u32 first = 0;

	address = (u64)&yardstick;
	bpf_probe_read_kernel(&base, sizeof base, (void *)address + bpf_core_field_offset(struct bpf_array, pptrs));
	for (u32 cpu = 0; cpu < cpus && cpu < MAX_CPUS; cpu++) {
		address = (u64)bpf_map_lookup_percpu_elem(&yardstick, &first, cpu);
		u64 element = address;
		cpu_offsets[cpu] = element ? element - base : 0;
	}
}

static __noinline void read_boot_offset(struct task_struct *task)
{
	struct time_namespace *time = BPF_CORE_READ(task, nsproxy, time_ns);

	boot_offset = BPF_CORE_READ(time, offsets.boottime.tv_sec) * 1000000000 + BPF_CORE_READ(time, offsets.boottime.tv_nsec);
}

SEC("raw_tp")
int calibrate(void *ctx)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct pid *pid = BPF_CORE_READ(task, thread_pid);

	namespace_level = BPF_CORE_READ(pid, level) - namespaces_below_proc;
	namespace_address = upid_at(pid, namespace_level).ns;

	if (bpf_core_type_exists(struct time_namespace))
		read_boot_offset(task);
	if (has_parts())
		measure_cpu_offsets();
	return 0;
}
