/* The tracer `function`: a record for each call, with its caller. */
#include "internal.h"
#include <trace/pids.h>
#include <trace/print.h>
#include <trace/stack.h>

struct FTRACE_RECORD call_record {
	struct trace_entry common;
	unsigned long ip, parent_ip;
};

static void print_call(struct trace_text *text, const struct trace_event *event, const void *record)
{
	const struct call_record *call = record;

	(void)event;
	trace_printf(text, call->parent_ip ? "%ps <-%ps" : "%ps", (void *)call->ip,
		     (void *)call->parent_ip);
}

static const struct trace_field call_fields[] = {
	FTRACE_FIELD(call_record, unsigned long, ip, false),
	FTRACE_FIELD(call_record, unsigned long, parent_ip, false),
};

static const struct trace_event_class call_class = {
	.fields = call_fields,
	.field_count = TRACE_COUNT(call_fields),
	.print_format = "\" %ps <-- %ps\", (void *)REC->ip, (void *)REC->parent_ip",
	.print = print_call,
};

struct trace_event ftrace_call_event = FTRACE_EVENT("function", call_class);

#define STATE(client) FTRACE_CONTAINER(client, struct ftrace_instance, function)

TRACE_INLINE void fill(void *record, uintptr_t entry, uintptr_t caller)
{
	struct call_record *call = record;

	call->ip = entry;
	call->parent_ip = caller;
	trace_port_describe(record, ftrace_call_event.id);
}

TRACE_NOTRACE bool ftrace_record_call(struct trace_instance *instance, uintptr_t entry,
				      uintptr_t caller)
{
	struct trace_slot room =
		trace_record_reserve(instance->functions->calls, sizeof(struct call_record));

	if (room.record) {
		fill(room.record, entry, caller);
		ring_commit(room.ring);
	}
	return room.record;
}

FTRACE_SLOW_PATH void enter_slowly(uintptr_t entry, uintptr_t *slot, struct ftrace_client *client)
{
	struct trace_instance *instance = STATE(client)->instance;

	if (trace_pid_passes(instance, TRACE_PIDS_FUNCTION_ONLY, trace_port_pid()) &&
	    ftrace_record_call(instance, entry, ftrace_caller(slot)) &&
	    ftrace_has_option(instance, FTRACE_STACKS))
		trace_record_stack(instance);
}

FTRACE_SLOW_PATH void enter_again(uintptr_t entry, uintptr_t *slot, struct ftrace_client *client,
				  struct ring *entered)
{
	ring_commit_slowly(entered);
	enter_slowly(entry, slot, client);
}

static TRACE_NOTRACE void enter(uintptr_t entry, uintptr_t *slot, struct ftrace_client *client)
{
	struct ring *ring;
	void *record;

	if (trace_unlikely(*slot == (uintptr_t)trace_port_return_trampoline ||
			   !trace_enter_ring(STATE(client)->buffers[trace_port_cpu()], &ring))) {
		enter_slowly(entry, slot, client);
	} else if (!ring_reserve_fast(ring, sizeof(struct call_record), &record)) {
		enter_again(entry, slot, client, ring);
	} else {
		fill(record, entry, *slot);
		ring_commit_fast(ring);
	}
}

static void update(struct trace_instance *instance)
{
	bool plain = !ftrace_has_pids(instance) && !ftrace_has_option(instance, FTRACE_STACKS);

	trace_store(instance->functions->function.enter, plain ? enter : enter_slowly);
}

static bool wants(const struct ftrace_client *client, uintptr_t entry)
{
	return ftrace_instance_wants(STATE(client), entry);
}

static int prepare(struct trace_instance *instance)
{
	instance->functions->function = (struct ftrace_client){ .wants = wants };
	return ftrace_prepare(&instance->functions->function);
}

static void start(struct trace_instance *instance)
{
	update(instance);
	ftrace_start(&instance->functions->function);
}

static void stop(struct trace_instance *instance)
{
	ftrace_stop(&instance->functions->function);
}

void ftrace_print(struct trace_text *text, struct trace_reader *reader, unsigned cpu,
		  const struct ring_record *record)
{
	const struct call_record *call = record->data;
	struct ring_record shown = *record;
	struct call_record alone;

	if (call->common.type == ftrace_call_event.id &&
	    !ftrace_has_option(reader->instance, FTRACE_PRINT_PARENT)) {
		alone = (struct call_record){ call->common, call->ip, 0 };
		shown.data = &alone;
	}
	trace_reader_print(text, reader, cpu, &shown);
}

struct trace_tracer ftrace_function_tracer = {
	.name = "function",
	.prepare = prepare,
	.start = start,
	.stop = stop,
	.update = update,
	.print = ftrace_print,
};
