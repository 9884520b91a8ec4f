/* What the latency tracers share. */
#ifndef LATENCY_LATENCY_H
#define LATENCY_LATENCY_H

#include <kernel/spinlock.h>
#include <kernel/task.h>
#include <trace/function_tracers.h>
#include <trace/probe.h>

#define LATENCY_HOOKS_MAX 4

/* A stretch of time that is being measured. */
struct latency_section {
	bool open;
	u64 began_ns;
	u64 from;	  /* the same by the instance's clock */
	unsigned long ip; /* where it began, or 0 */
	u64 records;	  /* atomic: those that the tracer has written in it */
};

/* A section that was kept, and whose it was. */
struct latency_report {
	struct latency_section section;
	u64 to, ns;
	unsigned long end_ip;
	int cpus; /* those whose records belong to it */
	unsigned int cpu;
	char comm[TASK_COMM_LEN];
	int pid, nice;
	unsigned int uid, policy, rt_priority;
};

/* Each runs in one instance at a time. */
struct latency_tracer {
	struct trace_tracer tracer;
	struct ftrace_client functions;
	struct latency_hook {
		struct tracepoint *tracepoint;
		struct trace_probe probe; /* its data is the tracer */
	} hooks[LATENCY_HOOKS_MAX];

	/* Write: control, while no hook is attached. */
	struct trace_instance *instance;
	u32 options_before;

	/* Control. */
	bool traces_functions;
	struct latency_report shown; /* by the `trace` that is being opened */
	struct ring_counts shown_counts;

	struct spinlock lock;	    /* by latency_lock() */
	struct latency_report kept; /* lock */
};

/* Fails to compile unless the function has the type of the tracepoint's probes. */
/* clang-format off */
#define LATENCY_HOOK(name, function) { &__tracepoint_##name, \
	{ (trace_function *)_Generic(&(function), trace_probe_##name##_t *: (function)) } }
/* clang-format on */

extern enum trace_option latency_format_option;

/* Control. The first fills in `tracer`, apart from its name and `prepare`, which calls the second.
 */
void latency_register(struct latency_tracer *tracer);
int latency_prepare(struct latency_tracer *tracer, struct trace_instance *instance);

/* Context for the rest: probe, with interrupts off. */

/* A holder waits for nothing, and fires no event that takes the lock. */
static inline void latency_lock(struct spinlock *lock)
{
	while (!spin_acquire(lock))
		cpu_relax();
}

/* Opens the section, unless this CPU is not recording. */
bool latency_begin(struct latency_tracer *tracer, struct latency_section *section,
		   unsigned long ip);

/* Closes it. Gives its length if it is worth keeping, and otherwise 0. */
u64 latency_end(struct latency_tracer *tracer, struct latency_section *section);

/* Ends its records with a stack trace, and makes them what `trace` shows. */
void latency_keep(struct latency_tracer *tracer, struct latency_report *report,
		  const struct task_struct *task);

/* For `functions.enter`, in any probe context. */
void latency_record_call(struct latency_tracer *tracer, struct latency_section *section,
			 uintptr_t entry, uintptr_t *slot);

/* Control. */
void latency_print_header(struct trace_text *text, const struct trace_instance *instance,
			  struct ring_counts counts, const struct latency_report *report);
void latency_format_init(void);

#endif
