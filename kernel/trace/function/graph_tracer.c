/*
 * The tracer `function_graph`: a record as each call begins, and one as it ends.
 *
 * A call's depth, and whether it is inside a chosen or an excluded function, come from the frame of
 * the call around it. A return is recorded exactly if its call has a frame that is not HIDDEN.
 *
 * Interrupts are held from a change of the frames until its record has its place in the ring, so
 * an interrupt's depth agrees with the records before it. An NMI cannot be held. It must not seem
 * to end the call that it is in, so a frame is armed before its entry and popped after its return.
 */
#include "internal.h"
#include <trace/pids.h>

#define CHOSEN 0x2  /* it is, or is inside, one of set_graph_function */
#define HIDDEN 0x4  /* it is one of set_graph_notrace */
#define IF_SLOW 0x8 /* only its return is recorded, and only if it reaches the threshold */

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

#define STATE(client) FTRACE_CONTAINER(client, struct ftrace_instance, graph)

/* Gives the flags for the call's frame, or -1 if it is not to be followed. */
TRACE_INLINE int choose(const struct trace_instance *instance, uintptr_t entry,
			const struct ftrace_frame *parent)
{
	const struct ftrace_set *chosen = trace_acquire(ftrace_settings.graph_functions);
	const struct ftrace_set *excluded = trace_acquire(ftrace_settings.graph_notrace);
	uint64_t max_depth = trace_load(ftrace_settings.max_depth);
	int flags = parent ? parent->flags & (CHOSEN | HIDDEN) : 0;

	if ((flags & HIDDEN) || (parent && max_depth && parent->depth >= max_depth) ||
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

TRACE_INLINE void fill_entry(void *record, uintptr_t function, int depth, unsigned long held)
{
	struct ftrace_entry_record *entry = record;

	entry->func = function;
	entry->depth = depth;
	trace_port_describe_held(record, ftrace_entry_event.id, held);
}

/* For a call whose entry was not recorded after all. */
TRACE_INLINE void unfollow(struct ftrace_returns *returns)
{
	*returns->top->slot = returns->top->caller;
	ftrace_pop(returns, returns->top);
}

FTRACE_SLOW_PATH void enter_slowly(uintptr_t entry, uintptr_t *slot, struct ftrace_client *client)
{
	struct ftrace_returns *returns = trace_port_returns();
	const struct ftrace_frame *parent =
		returns ? ftrace_frame_below(returns, returns->top, client->serial) : NULL;
	uint16_t depth = parent ? parent->depth : 0;
	int flags = returns ? choose(STATE(client)->instance, entry, parent) : -1;
	struct ftrace_frame *frame;
	unsigned long held;

	if (flags < 0 || !ftrace_has_room(returns))
		return;
	held = trace_port_hold_interrupts();
	frame = ftrace_take(returns);
	frame->depth = depth + 1; /* that of the calls inside */
	frame->flags = (uint16_t)flags;
	ftrace_arm(frame, client, entry, slot);
	if (!(flags & (HIDDEN | IF_SLOW))) {
		struct trace_slot room = trace_record_reserve(STATE(client)->entries,
							      sizeof(struct ftrace_entry_record));

		if (!room.record) {
			unfollow(returns);
			trace_port_release_interrupts(held);
			return;
		}
		fill_entry(room.record, entry, depth, held);
		ring_commit(room.ring);
	}
	frame->start = trace_port_clock();
	trace_port_release_interrupts(held);
}

FTRACE_SLOW_PATH void enter_again(struct ring *entered, unsigned long held)
{
	struct ftrace_returns *returns = trace_port_returns();
	struct ftrace_frame frame = *returns->top;

	ring_commit_slowly(entered);
	unfollow(returns);
	trace_port_release_interrupts(held);
	enter_slowly(frame.entry, frame.slot, ftrace_clients[frame.serial % FTRACE_CLIENTS_MAX]);
}

/* Whether there is room, and the call around this one, if any, has the innermost frame. */
TRACE_INLINE bool is_plain(const struct ftrace_returns *returns, const struct ftrace_client *client)
{
	return returns && (returns->top == returns->frames ||
			   (returns->top->serial == client->serial &&
			    returns->top != returns->frames + FTRACE_FRAMES_MAX));
}

static TRACE_NOTRACE void enter(uintptr_t entry, uintptr_t *slot, struct ftrace_client *client)
{
	struct ftrace_returns *returns = trace_port_returns();
	struct ftrace_frame *frame;
	unsigned long held;
	struct ring *ring;
	void *record;

	if (trace_unlikely(!is_plain(returns, client) ||
			   !trace_enter_ring(STATE(client)->buffers[trace_port_cpu()], &ring))) {
		enter_slowly(entry, slot, client);
		return;
	}
	held = trace_port_hold_interrupts();
	frame = ftrace_take(returns);
	frame->depth = frame[-1].depth + 1;
	ftrace_arm(frame, client, entry, slot);
	if (!ring_reserve_fast(ring, sizeof(struct ftrace_entry_record), &record)) {
		enter_again(ring, held);
		return;
	}
	frame->start = ring->last.time;
	trace_port_release_interrupts(held);
	fill_entry(record, entry, frame[-1].depth, held);
	ring_commit_fast(ring);
}

/* All but the common fields. */
TRACE_INLINE void fill_exit(void *record, uintptr_t value, const struct ftrace_frame *frame,
			    const struct ftrace_returns *returns, uint64_t now)
{
	struct ftrace_exit_record *exit = record;

	exit->func = frame->entry;
	exit->depth = frame->depth - 1;
	exit->overrun = returns->overruns;
	exit->calltime = frame->start;
	exit->rettime = now;
	exit->retval = value;
}

FTRACE_SLOW_PATH void leave_slowly(uintptr_t value, struct ftrace_frame *frame,
				   struct ftrace_returns *returns, struct ftrace_client *client,
				   struct ring *entered)
{
	unsigned long held = trace_port_hold_interrupts();
	uint64_t now = trace_port_clock();
	bool brief = (frame->flags & IF_SLOW) &&
		     now - frame->start < trace_load(ftrace_settings.threshold_ns);
	struct trace_slot room = { NULL, NULL };

	if (entered)
		ring_commit_slowly(entered);
	if (!brief && !(frame->flags & HIDDEN))
		room = trace_record_reserve(STATE(client)->exits,
					    sizeof(struct ftrace_exit_record));
	if (room.record) {
		fill_exit(room.record, value, frame, returns, now);
		trace_port_describe_held(room.record, ftrace_exit_event.id, held);
		ring_commit(room.ring);
	}
	ftrace_pop(returns, frame);
	trace_port_release_interrupts(held);
}

static TRACE_NOTRACE void leave(uintptr_t value, struct ftrace_frame *frame,
				struct ftrace_returns *returns, struct ftrace_client *client)
{
	unsigned long held;
	struct ring *ring;
	void *record;

	if (trace_unlikely((frame->flags & (HIDDEN | IF_SLOW)) ||
			   !trace_enter_ring(STATE(client)->buffers[trace_port_cpu()], &ring))) {
		leave_slowly(value, frame, returns, client, NULL);
		return;
	}
	held = trace_port_hold_interrupts();
	if (!ring_reserve_fast(ring, sizeof(struct ftrace_exit_record), &record)) {
		trace_port_release_interrupts(held);
		leave_slowly(value, frame, returns,
			     ftrace_clients[frame->serial % FTRACE_CLIENTS_MAX], ring);
		return;
	}
	fill_exit(record, value, frame, returns, ring->last.time);
	ftrace_pop(returns, frame);
	trace_port_release_interrupts(held);
	trace_port_describe_held(record, ftrace_exit_event.id, held);
	ring_commit_fast(ring);
}

static void update(struct trace_instance *instance)
{
	const struct ftrace_settings *all = &ftrace_settings;
	bool plain = !ftrace_has_pids(instance) && !all->graph_functions && !all->graph_notrace &&
		     !all->max_depth && !all->threshold_ns &&
		     ftrace_has_option(instance, FTRACE_IRQS) &&
		     ftrace_has_option(instance, FTRACE_SLEEP_TIME);

	trace_store(instance->functions->graph.enter, plain ? enter : enter_slowly);
}

static bool wants(const struct ftrace_client *client, uintptr_t entry)
{
	return ftrace_instance_wants(STATE(client), entry);
}

static int prepare(struct trace_instance *instance)
{
	instance->functions->graph = (struct ftrace_client){ .leave = leave, .wants = wants };
	return ftrace_prepare(&instance->functions->graph);
}

static void start(struct trace_instance *instance)
{
	update(instance);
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
	.update = update,
	.header = ftrace_graph_header,
	.print = ftrace_graph_print,
};
