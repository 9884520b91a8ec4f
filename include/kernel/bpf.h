/* BPF programs, as what they are attached to sees them. */
#ifndef KERNEL_BPF_H
#define KERNEL_BPF_H

#include <arch/percpu.h>
#include <bpf/jit.h>
#include <kernel/compiler.h>

struct bpf_runner {
	bpf_entry *entry; /* immutable */
	u64 skipped;	  /* atomic: runs that would have been inside another of the same program */
	struct {
		bool running __aligned(64); /* an interrupt leaves it as it found it */
	} cpus[MAX_CPUS];
};

/* Gives the program's result, or 0 if it was skipped. Context: probe. */
static inline u32 bpf_run(struct bpf_runner *runner, const void *context)
{
	bool *running = &runner->cpus[cpu_id()].running;
	u32 result;

	if (unlikely(*running)) {
		__atomic_add_fetch(&runner->skipped, 1, __ATOMIC_RELAXED);
		return 0;
	}
	WRITE_ONCE(*running, true);
	result = runner->entry(context);
	WRITE_ONCE(*running, false);
	return result;
}

/*
 * Holds the program behind a descriptor. Gives an ERR_PTR of -EINVAL if it has another type, and
 * of -EACCES if it reads more than `context_size` bytes of its context.
 */
struct bpf_runner *bpf_runner_get(int fd, enum bpf_prog_type type, size_t context_size);

/* No CPU may be running it for this holder. Accepts NULL. Context: task, holding no lock. */
void bpf_runner_put(struct bpf_runner *runner);

/* The kernel's type names, in the BPF Type Format. */
extern const void *const bpf_btf_data;
extern const size_t bpf_btf_size;

#endif
