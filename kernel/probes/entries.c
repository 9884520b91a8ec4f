/*
 * All entry probes are one client of the function entries, and all return probes another.
 *
 * Unlike other clients' code, a handler may call what can be traced. So a probe that fires inside a
 * handler is skipped and counted. One in an interrupt of that handler runs.
 */
#include "entries.h"
#include <kernel/preempt.h>
#include <trace/function_frames.h>

#define BUCKETS 1024

static struct entry_probe *buckets[BUCKETS]; /* write: control; read: probe context */
static unsigned attached[2];		     /* control: by `at_return` */

/* Each belongs to one CPU. */
static struct {
	bool busy[CONTEXT_LEVELS];
} __aligned(64) cpus[MAX_CPUS];

/* Functions are aligned to 16 bytes. */
static struct entry_probe **bucket_of(uintptr_t entry)
{
	return &buckets[entry / 16 % BUCKETS];
}

static struct entry_probe *first_from(struct entry_probe *probe, uintptr_t entry, bool at_return)
{
	while (probe && (trace_load(probe->entry) != entry || probe->at_return != at_return))
		probe = trace_acquire(probe->next);
	return probe;
}

#define for_each_probe(probe, entry, at_return)                                      \
	for (struct entry_probe *probe =                                             \
		     first_from(trace_acquire(*bucket_of(entry)), entry, at_return); \
	     probe; probe = first_from(trace_acquire(probe->next), entry, at_return))

static bool *busy_flag(void)
{
	return &cpus[cpu_id()].busy[context_level()];
}

static void count_missed(uintptr_t entry, bool at_return)
{
	for_each_probe(probe, entry, at_return)
		trace_add(probe->missed, 1);
}

static void run_handlers(uintptr_t entry, bool at_return, const struct pt_regs *regs)
{
	bool *busy = busy_flag();

	if (unlikely(*busy)) {
		count_missed(entry, at_return);
		return;
	}
	*busy = true;
	for_each_probe(probe, entry, at_return)
		probe->handler(probe, entry, regs);
	*busy = false;
}

static __notrace void enter(uintptr_t entry, uintptr_t *slot,
			    struct ftrace_client *client __maybe_unused)
{
	run_handlers(entry, false, regs_at_entry(slot));
}

static __notrace void await_return(uintptr_t entry, uintptr_t *slot, struct ftrace_client *client)
{
	struct ftrace_returns *returns = trace_port_returns();
	struct ftrace_frame *frame;

	if (unlikely(*busy_flag() || !returns || !ftrace_has_room(returns))) {
		count_missed(entry, true);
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
	run_handlers(entry, true, &regs);
}

static bool wants(const struct ftrace_client *client, uintptr_t entry)
{
	return first_from(*bucket_of(entry), entry, client->leave);
}

static void forget(const struct ftrace_client *client, uintptr_t entry)
{
	for_each_probe(probe, entry, client->leave != NULL) {
		entry_probe_detach(probe);
		trace_store(probe->entry, 0);
	}
}

static struct ftrace_client wrapper = { .enter = probe_save_registers };
static struct ftrace_client clients[2] = {
	{ .enter = enter, .wants = wants, .forget = forget },
	{ .enter = await_return, .leave = leave, .wants = wants, .forget = forget },
};

int entry_probe_attach(struct entry_probe *probe)
{
	struct ftrace_client *client = &clients[probe->at_return];
	struct entry_probe **link = bucket_of(probe->entry);
	int err = client->serial ? 0 : ftrace_prepare(client);

	if (err)
		return err;
	while (*link)
		link = &(*link)->next;
	probe->next = NULL;
	trace_publish(*link, probe);
	attached[probe->at_return]++;
	return 0;
}

void entry_probe_detach(struct entry_probe *probe)
{
	struct entry_probe **link = bucket_of(probe->entry);

	if (!probe->entry)
		return;
	while (*link != probe)
		link = &(*link)->next;
	trace_publish(*link, probe->next);
	attached[probe->at_return]--;
}

/* The wrapper comes before the first client starts, and goes after the last has stopped. */
void entry_probes_apply(void)
{
	if (attached[0] || attached[1])
		ftrace_wrap(&wrapper);
	for (size_t i = 0; i < ARRAY_SIZE(clients); i++) {
		if (clients[i].serial)
			(attached[i] ? ftrace_start : ftrace_stop)(&clients[i]);
	}
	if (!attached[0] && !attached[1])
		ftrace_wrap(NULL);
}
