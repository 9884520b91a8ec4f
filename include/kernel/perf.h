/* What the rest of the kernel tells perf events. While none is open, each hook is one test. */
#ifndef KERNEL_PERF_H
#define KERNEL_PERF_H

#include <kernel/compiler.h>

#define PERF_SAMPLE_RATE_MAX 10000 /* of a clock, in a second */
#define PERF_STACK_MAX 127

struct regs;
struct task;

/* A task's part. */
struct perf_task {
	struct perf_member *members;	   /* write: perf_lock; read: the task's context switches */
	bool exited;			   /* atomic: no event can be opened on it */
	unsigned int left_cpu, left_epoch; /* its context switches: where it last ran, and when */
};

extern unsigned int perf_events_open; /* atomic */

static inline bool perf_in_use(void)
{
	return unlikely(__atomic_load_n(&perf_events_open, __ATOMIC_SEQ_CST));
}

/* Only if perf_in_use(). Context: the current task is leaving or taking a CPU, interrupts off. */
void perf_switch_out(void);
void perf_switch_in(void);

/* Only if perf_in_use(). A fault has been served. Context: task. */
void perf_page_fault(const struct regs *regs, unsigned long address);

/* Context of the rest: task, holding no lock. */

/* Gives a task that has not yet run the current task's inherited events. Returns 0 or -ENOMEM. */
int perf_task_inherit(struct task *child, bool is_thread);
void perf_task_discard(struct task *child);
void perf_task_forked(struct task *child);

void perf_task_renamed(struct task *task);

/* The current task has its new name and memory. */
void perf_task_execed(void);

/* The current task has mapped a range, or changed its protection. */
void perf_task_mapped(unsigned long start, unsigned long end);

void perf_task_exit(void);

struct perf_program {
	u32 id;
	const u8 *tag;
	unsigned long address;
	u32 size;
	const char *symbol;
};

/* A BPF program has been loaded, or is about to be freed. */
void perf_program_changed(const struct perf_program *program, bool loaded);

struct file;

/* A reference to the file of a BPF output event, or an ERR_PTR. */
struct file *perf_output_get(int fd);

/*
 * Writes a raw sample to it, taken at `regs`, or with NULL where the probe was fired. Gives
 * -EOPNOTSUPP unless the event is active on this CPU, and -ENOSPC if it is lost. Context: probe.
 */
int perf_output(const struct file *file, const struct regs *regs, const void *data, size_t size);

#endif
