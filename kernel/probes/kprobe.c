/*
 * All entry probes are one client of the function entries, and all return probes another.
 *
 * Unlike other clients' code, a handler may call what can be traced. So a probe that fires inside a
 * handler is skipped and counted. One in an interrupt of that handler runs.
 */
#include "kprobe.h"
#include <kernel/preempt.h>
#include <trace/function_frames.h>

#define BUCKETS 1024

/* By `moment`. Write: control; read: probe context. */
static struct bucket {
	struct code_probe *first;
	struct code_probe *alone; /* the same, or NULL if there are more */
} buckets[AT_INSTRUCTION + 1][BUCKETS];
static struct ftrace_client clients[AT_INSTRUCTION];
static unsigned attached[AT_INSTRUCTION]; /* control: by `moment` */

/* Whether a handler is running: for each CPU, by the bits that tell its contexts apart. */
#define CONTEXT_BITS (CONTEXT_HARDIRQ | CONTEXT_NMI)
static bool in_handler[MAX_CPUS][2 * CONTEXT_NMI] __aligned(64);

/* Functions are aligned to 16 bytes. */
static struct bucket *bucket_of(uintptr_t entry, enum probe_moment moment)
{
	return &buckets[moment][entry / 16 % BUCKETS];
}

static struct code_probe *first_from(struct code_probe *probe, uintptr_t entry)
{
	while (probe && trace_load(probe->entry) != entry)
		probe = trace_acquire(probe->next);
	return probe;
}

#define for_each_probe(probe, entry, moment)                                            \
	for (struct code_probe *probe =                                                 \
		     first_from(trace_acquire(bucket_of(entry, moment)->first), entry); \
	     probe; probe = first_from(trace_acquire(probe->next), entry))

static bool *handling(void)
{
	bool *of_cpu = in_handler[cpu_id()];

	return of_cpu + (cpu_context() & CONTEXT_BITS);
}

static void count_missed(uintptr_t entry, enum probe_moment moment)
{
	for_each_probe(probe, entry, moment) {
		trace_add(probe->missed, 1);
		if (probe->also_missed)
			trace_add(*probe->also_missed, 1);
	}
}

__notrace __noinline void code_probes_run(uintptr_t entry, enum probe_moment moment,
					  const struct pt_regs *regs)
{
	bool *busy = handling();

	if (unlikely(*busy)) {
		count_missed(entry, moment);
		return;
	}
	*busy = true;
	for_each_probe(probe, entry, moment)
		probe->handler(probe, regs);
	*busy = false;
}

/* The same. Most probes are alone in their bucket, and with no loop, few registers need saving. */
static void run(uintptr_t entry, enum probe_moment moment, const struct pt_regs *regs)
{
	struct code_probe *probe = trace_acquire(bucket_of(entry, moment)->alone);
	bool *busy = handling();

	if (unlikely(*busy || !probe || trace_load(probe->entry) != entry)) {
		code_probes_run(entry, moment, regs);
		return;
	}
	*busy = true;
	probe->handler(probe, regs);
	*busy = false;
}

static __notrace void enter(uintptr_t entry, uintptr_t *slot,
			    struct ftrace_client *client __maybe_unused)
{
	run(entry, AT_ENTRY, regs_at_entry(slot));
}

static __notrace void await_return(uintptr_t entry, uintptr_t *slot, struct ftrace_client *client)
{
	struct ftrace_returns *returns = trace_port_returns();
	struct ftrace_frame *frame;

	if (unlikely(*handling() || !returns || !ftrace_has_room(returns))) {
		count_missed(entry, AT_RETURN);
		return;
	}
	frame = ftrace_take(returns);
	regs_keep_arguments(slot, frame->arguments);
	ftrace_arm(frame, client, entry, slot);
}

static __notrace void leave(uintptr_t value, struct ftrace_frame *frame,
			    struct ftrace_returns *returns,
			    struct ftrace_client *client __maybe_unused)
{
	uintptr_t entry = frame->entry, *slot = frame->slot;
	struct pt_regs regs;

	regs_at_return(&regs, frame->arguments, value, slot);
	ftrace_pop(returns, frame);
	if (unlikely(regs.ip == (uintptr_t)trace_port_return_trampoline))
		regs.ip = ftrace_caller(slot); /* another client waits too */
	run(entry, AT_RETURN, &regs);
}

static bool wants(const struct ftrace_client *client, uintptr_t entry)
{
	return first_from(bucket_of(entry, client - clients)->first, entry);
}

static struct ftrace_client wrapper = { .enter = probe_save_registers };
static struct ftrace_client clients[AT_INSTRUCTION] = {
	{ .enter = enter, .wants = wants },
	{ .enter = await_return, .leave = leave, .wants = wants },
};

static int count_user(const struct code_probe *probe, int change)
{
	int err;

	if (probe->moment == AT_INSTRUCTION)
		return breakpoint_use(probe->entry, change);
	err = clients[probe->moment].serial ? 0 : ftrace_prepare(&clients[probe->moment]);
	if (!err)
		attached[probe->moment] += change;
	return err;
}

static void set_link(struct bucket *bucket, struct code_probe **link, struct code_probe *probe)
{
	trace_publish(*link, probe);
	trace_publish(bucket->alone, bucket->first && !bucket->first->next ? bucket->first : NULL);
}

int code_probe_attach(struct code_probe *probe)
{
	struct bucket *bucket = bucket_of(probe->entry, probe->moment);
	struct code_probe **link = &bucket->first;
	int err = count_user(probe, 1);

	if (err)
		return err;
	while (*link)
		link = &(*link)->next;
	probe->next = NULL;
	set_link(bucket, link, probe);
	return 0;
}

void code_probe_detach(struct code_probe *probe)
{
	struct bucket *bucket = bucket_of(probe->entry, probe->moment);
	struct code_probe **link = &bucket->first;

	while (*link != probe)
		link = &(*link)->next;
	set_link(bucket, link, probe->next);
	count_user(probe, -1);
}

/* Only entry probes need the wrapper: it comes before their client starts, and goes after. */
void code_probes_apply(void)
{
	breakpoints_apply();
	if (attached[AT_ENTRY])
		ftrace_wrap(&wrapper);
	for (size_t i = 0; i < ARRAY_SIZE(clients); i++) {
		if (clients[i].serial)
			(attached[i] ? ftrace_start : ftrace_stop)(&clients[i]);
	}
	if (!attached[AT_ENTRY])
		ftrace_wrap(NULL);
	trace_port_wait_for_probes();
}
