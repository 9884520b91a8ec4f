/*
 * The tracer `function_graph`: a record as each call begins, and one as it ends.
 *
 * A call's depth, and whether it is inside a chosen or an excluded function, come from the frame of
 * the call around it. A return is recorded exactly if its call has a frame that is not HIDDEN.
 */
#include "internal.h"
#include <trace/pids.h>

#define CHOSEN 0x2  /* it is, or is inside, one of set_graph_function */
#define HIDDEN 0x4  /* it is one of set_graph_notrace */
#define IF_SLOW 0x8 /* it has no entry record, and ends with one only if it reaches the threshold \
		     */

static void print_entry(struct trace_text *text, const struct trace_event *event,
			const void *record)
{
	const struct ftrace_entry_record *entry = record;

	(void)event;
	trace_printf(text, "--> %ps (%d)", (void *)entry->func, entry->depth);
}

static void print_exit(struct trace_text *text, const struct trace_event *event, const void *record)
{
	const struct ftrace_exit_record *exit = record;

	(void)event;
	trace_printf(text, "<-- %ps (%d)", (void *)exit->func, exit->depth);
}

static const struct trace_field entry_fields[] = {
	FTRACE_FIELD(ftrace_entry_record, unsigned long, func, false),
	FTRACE_FIELD(ftrace_entry_record, int, depth, true),
};

static const struct trace_field exit_fields[] = {
	FTRACE_FIELD(ftrace_exit_record, unsigned long, func, false),
	FTRACE_FIELD(ftrace_exit_record, int, depth, true),
	FTRACE_FIELD(ftrace_exit_record, unsigned int, overrun, false),
	FTRACE_FIELD(ftrace_exit_record, unsigned long long, calltime, false),
	FTRACE_FIELD(ftrace_exit_record, unsigned long long, rettime, false),
	FTRACE_FIELD(ftrace_exit_record, unsigned long, retval, false),
};

static const struct trace_event_class entry_class = {
	.fields = entry_fields,
	.field_count = TRACE_COUNT(entry_fields),
	.print_format = "\"--> %ps (%d)\", (void *)REC->func, REC->depth",
	.print = print_entry,
};

static const struct trace_event_class exit_class = {
	.fields = exit_fields,
	.field_count = TRACE_COUNT(exit_fields),
	.print_format = "\"<-- %ps (%d) (start: %llx  end: %llx) over: %d\", (void *)REC->func, "
			"REC->depth, REC->calltime, REC->rettime, REC->overrun",
	.print = print_exit,
};

struct trace_event ftrace_entry_event = FTRACE_EVENT("funcgraph_entry", entry_class);
struct trace_event ftrace_exit_event = FTRACE_EVENT("funcgraph_exit", exit_class);

TRACE_INLINE bool record_entry(const struct ftrace_instance *state, uintptr_t function, int depth)
{
	struct trace_slot slot = ftrace_reserve(state->entries, sizeof(struct ftrace_entry_record));
	struct ftrace_entry_record *entry = slot.record;

	if (trace_unlikely(!entry))
		return false;
	entry->func = function;
	entry->depth = depth;
	ring_commit(slot.ring);
	return true;
}

/* Gives the flags for the call's frame, or -1 if it is not to be followed. */
TRACE_INLINE int choose(const struct trace_instance *instance, uintptr_t entry,
			const struct ftrace_frame *parent)
{
	const struct ftrace_set *chosen = trace_acquire(ftrace_settings.graph_functions);
	const struct ftrace_set *excluded = trace_acquire(ftrace_settings.graph_notrace);
	uint64_t max_depth = trace_load(ftrace_settings.max_depth);
	int flags = parent ? parent->flags & (CHOSEN | HIDDEN) : 0;

	if ((flags & HIDDEN) || (parent && max_depth && parent->depth + 1u >= max_depth) ||
	    (trace_port_in_interrupt() && !ftrace_has_option(instance, FTRACE_IRQS)) ||
	    !trace_pid_passes(instance, TRACE_PIDS_FUNCTION_ONLY, trace_port_pid()))
		return -1;
	if (excluded && ftrace_set_find(excluded, entry))
		return HIDDEN;
	if (chosen && !(flags & CHOSEN) && !ftrace_set_find(chosen, entry))
		return -1;
	return (chosen ? CHOSEN : 0) | (trace_load(ftrace_settings.threshold_ns) ? IF_SLOW : 0) |
	       (ftrace_has_option(instance, FTRACE_SLEEP_TIME) ? 0 : FTRACE_SKIPS_SLEEP);
}

TRACE_INLINE void follow(uintptr_t entry, uintptr_t *slot, const struct ftrace_instance *state,
			 bool choosy)
{
	struct ftrace_returns *returns = trace_port_returns();
	const struct ftrace_frame *parent;
	uint16_t depth;
	int flags;

	if (trace_unlikely(!returns))
		return;
	parent = ftrace_frame_below(returns, returns->top, state->graph.serial);
	depth = parent ? parent->depth + 1 : 0;
	flags = choosy ? choose(state->instance, entry, parent) : 0;
	if (flags >= 0 && ftrace_has_room(returns) &&
	    ((flags & (HIDDEN | IF_SLOW)) || record_entry(state, entry, depth)))
		ftrace_push(returns, state->graph.serial, entry, slot, depth, (uint16_t)flags,
			    trace_port_clock());
}

static TRACE_NOTRACE __attribute__((__noinline__)) void
enter_slowly(uintptr_t entry, uintptr_t *slot, const struct ftrace_instance *state)
{
	follow(entry, slot, state, true);
}

static TRACE_NOTRACE void enter(uintptr_t entry, uintptr_t *slot, struct ftrace_client *client)
{
	const struct ftrace_instance *state =
		FTRACE_CONTAINER(client, struct ftrace_instance, graph);

	if (trace_unlikely(trace_load(state->choosy)))
		enter_slowly(entry, slot, state);
	else
		follow(entry, slot, state, false);
}

static TRACE_NOTRACE void leave(const struct ftrace_frame *frame, uintptr_t value,
				struct ftrace_client *client)
{
	const struct ftrace_instance *state =
		FTRACE_CONTAINER(client, struct ftrace_instance, graph);
	uint64_t now = trace_port_clock();
	struct ftrace_exit_record *exit;
	struct trace_slot slot;

	if (trace_unlikely(frame->flags & (HIDDEN | IF_SLOW)) &&
	    ((frame->flags & HIDDEN) ||
	     now - frame->start < trace_load(ftrace_settings.threshold_ns)))
		return;
	slot = ftrace_reserve(state->exits, sizeof(*exit));
	exit = slot.record;
	if (trace_unlikely(!exit))
		return;
	exit->func = frame->entry;
	exit->depth = frame->depth;
	exit->overrun = trace_port_returns()->overruns;
	exit->calltime = frame->start;
	exit->rettime = now;
	exit->retval = value;
	ring_commit(slot.ring);
}

static bool wants(const struct ftrace_client *client, uintptr_t entry)
{
	return ftrace_instance_wants(FTRACE_CONTAINER(client, struct ftrace_instance, graph),
				     entry);
}

static int prepare(struct trace_instance *instance)
{
	instance->functions->graph =
		(struct ftrace_client){ .enter = enter, .leave = leave, .wants = wants };
	return ftrace_prepare(&instance->functions->graph);
}

static void start(struct trace_instance *instance)
{
	ftrace_instance_update(instance);
	ftrace_start(&instance->functions->graph);
}

static void stop(struct trace_instance *instance)
{
	ftrace_stop(&instance->functions->graph);
}

struct trace_tracer ftrace_graph_tracer = {
	.name = "function_graph",
	.prepare = prepare,
	.start = start,
	.stop = stop,
	.update = ftrace_instance_update,
	.header = ftrace_graph_header,
	.print = ftrace_graph_print,
};
