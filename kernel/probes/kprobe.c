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

static struct code_probe *buckets[BUCKETS]; /* write: control; read: probe context */
static struct ftrace_client clients[AT_INSTRUCTION];
static unsigned attached[AT_INSTRUCTION]; /* control: by `moment` */

/* Each belongs to one CPU. */
static struct {
	const struct pt_regs *handling[CONTEXT_LEVELS]; /* NULL outside a handler */
} __aligned(64) cpus[MAX_CPUS];

/* Functions are aligned to 16 bytes. */
static struct code_probe **bucket_of(uintptr_t entry)
{
	return &buckets[entry / 16 % BUCKETS];
}

static struct code_probe *first_from(struct code_probe *probe, uintptr_t entry,
				     enum probe_moment moment)
{
	while (probe && (trace_load(probe->entry) != entry || probe->moment != moment))
		probe = trace_acquire(probe->next);
	return probe;
}

#define for_each_probe(probe, entry, moment)                                      \
	for (struct code_probe *probe =                                           \
		     first_from(trace_acquire(*bucket_of(entry)), entry, moment); \
	     probe; probe = first_from(trace_acquire(probe->next), entry, moment))

static const struct pt_regs **handling(void)
{
	return &cpus[cpu_id()].handling[context_level()];
}

__notrace const struct pt_regs *code_probe_registers(void)
{
	return *handling();
}

static void count_missed(uintptr_t entry, enum probe_moment moment)
{
	for_each_probe(probe, entry, moment) {
		trace_add(probe->missed, 1);
		if (probe->also_missed)
			trace_add(*probe->also_missed, 1);
	}
}

__notrace void code_probes_run(uintptr_t entry, enum probe_moment moment,
			       const struct pt_regs *regs)
{
	const struct pt_regs **busy = handling();

	if (unlikely(*busy)) {
		count_missed(entry, moment);
		return;
	}
	*busy = regs;
	for_each_probe(probe, entry, moment)
		probe->handler(probe, entry, regs);
	*busy = NULL;
}

static __notrace void enter(uintptr_t entry, uintptr_t *slot,
			    struct ftrace_client *client __maybe_unused)
{
	code_probes_run(entry, AT_ENTRY, regs_at_entry(slot));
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
	regs_keep_arguments(regs_at_entry(slot), frame->arguments);
	ftrace_arm(frame, client, entry, slot);
}

static __notrace void leave(uintptr_t value, struct ftrace_frame *frame,
			    struct ftrace_returns *returns,
			    struct ftrace_client *client __maybe_unused)
{
	uintptr_t entry = frame->entry;
	struct pt_regs regs;

	regs_at_return(&regs, frame->arguments, value, frame->slot);
	ftrace_pop(returns, frame);
	code_probes_run(entry, AT_RETURN, &regs);
}

static bool wants(const struct ftrace_client *client, uintptr_t entry)
{
	return first_from(*bucket_of(entry), entry, client - clients);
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

int code_probe_attach(struct code_probe *probe)
{
	struct code_probe **link = bucket_of(probe->entry);
	int err = count_user(probe, 1);

	if (err)
		return err;
	while (*link)
		link = &(*link)->next;
	probe->next = NULL;
	trace_publish(*link, probe);
	return 0;
}

void code_probe_detach(struct code_probe *probe)
{
	struct code_probe **link = bucket_of(probe->entry);

	while (*link != probe)
		link = &(*link)->next;
	trace_publish(*link, probe->next);
	count_user(probe, -1);
}

/* The wrapper comes before the first client starts, and goes after the last has stopped. */
void code_probes_apply(void)
{
	breakpoints_apply();
	if (attached[AT_ENTRY] || attached[AT_RETURN])
		ftrace_wrap(&wrapper);
	for (size_t i = 0; i < ARRAY_SIZE(clients); i++) {
		if (clients[i].serial)
			(attached[i] ? ftrace_start : ftrace_stop)(&clients[i]);
	}
	if (!attached[AT_ENTRY] && !attached[AT_RETURN])
		ftrace_wrap(NULL);
	trace_port_wait_for_probes();
}
