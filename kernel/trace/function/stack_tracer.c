/* The stack tracer: at each function's entry, is this the deepest that a task's stack has been? */
#include "internal.h"

#define FRAMES_MAX 64

size_t ftrace_stack_max;

/* Whoever has set `busy` owns the rest. A probe never waits for it: the next call will do. */
static unsigned busy;
static unsigned count;
static uintptr_t frames[FRAMES_MAX];
static uintptr_t depths[FRAMES_MAX]; /* the stack in use when each had been called */

TRACE_INLINE bool try_to_own(void)
{
	unsigned idle = 0;

	return trace_swap(busy, idle, 1);
}

static TRACE_NOTRACE void enter(uintptr_t entry, uintptr_t *slot, struct ftrace_client *client)
{
	size_t used = trace_port_stack_used((uintptr_t)(slot - 1));

	(void)entry;
	(void)client;
	if (used <= trace_load(ftrace_stack_max) || !try_to_own())
		return;
	if (used > trace_load(ftrace_stack_max)) {
		trace_store(ftrace_stack_max, used);
		count = trace_port_stack_places(frames, depths, FRAMES_MAX);
		for (unsigned i = 0; i < count; i++)
			depths[i] = trace_port_stack_used(depths[i]);
	}
	trace_publish(busy, 0);
}

static bool wants(const struct ftrace_client *client, uintptr_t entry)
{
	(void)client;
	return ftrace_set_admits(ftrace_settings.stack_filter, entry);
}

static struct ftrace_client stack_tracer = { .enter = enter, .wants = wants };

bool ftrace_stack_is_on(void)
{
	return stack_tracer.serial;
}

int ftrace_stack_set(bool on)
{
	int err = on && !ftrace_stack_is_on() ? ftrace_prepare(&stack_tracer) : 0;

	if (!err && ftrace_stack_is_on())
		(on ? ftrace_start : ftrace_stop)(&stack_tracer);
	return err;
}

void ftrace_stack_show(struct trace_text *text)
{
	while (!try_to_own())
		trace_port_wait_for_probes();
	trace_printf(
		text,
		"        Depth    Size   Location    (%u entries)\n        -----    ----   --------\n",
		count);
	for (unsigned i = 0; i < count; i++)
		trace_printf(text, "%3u) %8lu   %5lu   %pS\n", i, (unsigned long)depths[i],
			     (unsigned long)(depths[i] - (i + 1 < count ? depths[i + 1] : 0)),
			     (void *)frames[i]);
	trace_publish(busy, 0);
}
