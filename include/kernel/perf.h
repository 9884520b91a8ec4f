/* What perf offers to BPF: programs on events, and events as programs' output. */
#ifndef KERNEL_PERF_H
#define KERNEL_PERF_H

#include <arch/percpu.h>
#include <kernel/compiler.h>
#include <uapi/bpf.h>

#define PERF_STACK_MAX 127

struct pt_regs;

/* What a program can learn of the place where it is attached. Immutable while it is. */
struct perf_attachment {
	u64 cookie;
	unsigned long function; /* whose entry or return it is; or 0 */
};

/* The part of a BPF program that perf events and tracepoints use. */
struct perf_runner {
	u64 (*entry)(const void *context); /* immutable */
	u64 skipped; /* atomic: runs skipped because the program was already running on the CPU */
	struct {
		/* For what, or NULL. An interrupt leaves it as it found it. */
		const struct perf_attachment *running __aligned(64);
	} cpus[MAX_CPUS];
};

/* Gives the program's result, or 0 if it was skipped. Context: probe. */
static inline u32 perf_run_at(struct perf_runner *runner, const struct perf_attachment *attachment,
			      const void *context)
{
	const struct perf_attachment **running = &runner->cpus[cpu_id()].running;
	u32 result;

	if (unlikely(*running)) {
		__atomic_add_fetch(&runner->skipped, 1, __ATOMIC_RELAXED);
		return 0;
	}
	WRITE_ONCE(*running, attachment);
	result = runner->entry(context);
	WRITE_ONCE(*running, NULL);
	return result;
}

static inline u32 perf_run(struct perf_runner *runner, const void *context)
{
	static const struct perf_attachment nowhere;

	return perf_run_at(runner, &nowhere, context);
}

/* Where programs come from. Context: task, holding no lock. */
struct perf_programs {
	/*
	 * Holds the program behind a descriptor. Gives an ERR_PTR of -EINVAL if it has another
	 * type, and of -EACCES if it reads more than `context_size` bytes of its context.
	 */
	struct perf_runner *(*get)(int fd, enum bpf_prog_type type, size_t context_size);
	/* The same for one that the caller holds. */
	int (*check)(struct perf_runner *runner, enum bpf_prog_type type, size_t context_size);
	/* No CPU may be running it for this holder. */
	void (*put)(struct perf_runner *runner);
};

extern const struct perf_programs *perf_programs; /* set by an initcall, or NULL */

struct perf_program {
	u32 id;
	const u8 *tag;
	unsigned long address;
	u32 size;
	const char *symbol;
};

/* A BPF program has been loaded, or is about to be freed. Context: task, holding no lock. */
void perf_program_changed(const struct perf_program *program, bool loaded);

struct file;

/*
 * Makes an event run a program that the caller holds until it has called perf_detach(). Gives a
 * reference to the event's file, for that call, or an ERR_PTR. Context: task, holding no lock.
 */
struct file *perf_attach(int fd, struct perf_runner *program, u64 cookie);
void perf_detach(struct file *file);

/* A reference to the file of a BPF output event, or an ERR_PTR. */
struct file *perf_output_get(int fd);

/*
 * Writes a raw sample to it, taken at `regs`, or with NULL where the probe was fired. Gives
 * -EOPNOTSUPP unless the event is active on this CPU, and -ENOSPC if it is lost. Context: probe.
 */
int perf_output(const struct file *file, const struct pt_regs *regs, const void *data, size_t size);

#endif
