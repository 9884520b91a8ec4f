/* What perf offers to BPF: programs on events, and events as programs' output. */
#ifndef KERNEL_PERF_H
#define KERNEL_PERF_H

#include <arch/probe_word.h>
#include <kernel/compiler.h>
#include <uapi/bpf.h>

#define PERF_STACK_MAX 127

struct pt_regs;

/* The part of a BPF program that perf events and tracepoints use. */
struct perf_runner {
	u64 (*entry)(const void *context); /* immutable */
	u64 skipped; /* atomic: runs skipped because the program was already running on the CPU */
};

/*
 * A program in one place, and what it can learn of that. Immutable while it is attached.
 *
 * A CPU's probe word points to the attachment that it is running, or is NULL. A run inside another
 * uses a copy on its stack, whose `outer` makes a list of them all.
 */
struct perf_attachment {
	struct perf_runner *runner;
	u64 cookie;
	unsigned long function; /* whose entry or return it is; or 0 */
	const struct perf_attachment *outer;
};

u32 perf_run_nested(const void *context, const struct perf_attachment *attachment);

/* Gives the program's result, or 0 if it was skipped. Context: probe. */
static __always_inline u32 perf_run(const struct perf_attachment *attachment, const void *context)
{
	u32 result;

	if (unlikely(probe_word_is_set()))
		return perf_run_nested(context, attachment);
	probe_word_set(attachment);
	result = attachment->runner->entry(context);
	probe_word_set(NULL);
	return result;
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
