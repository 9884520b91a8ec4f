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

TRACE_INLINE bool record_call(const struct ftrace_instance *state, uintptr_t entry,
			      uintptr_t caller)
{
	struct trace_slot slot = ftrace_reserve(state->calls, sizeof(struct call_record));
	struct call_record *call = slot.record;

	if (trace_unlikely(!call))
		return false;
	call->ip = entry;
	call->parent_ip = caller;
	ring_commit(slot.ring);
	return true;
}

static TRACE_NOTRACE __attribute__((__noinline__)) void
enter_slowly(uintptr_t entry, uintptr_t *slot, const struct ftrace_instance *state)
{
	if (trace_pid_passes(state->instance, TRACE_PIDS_FUNCTION_ONLY, trace_port_pid()) &&
	    record_call(state, entry, ftrace_caller(slot)) &&
	    ftrace_has_option(state->instance, FTRACE_STACKS))
		trace_record_stack(state->instance);
}

static TRACE_NOTRACE void enter(uintptr_t entry, uintptr_t *slot, struct ftrace_client *client)
{
	const struct ftrace_instance *state =
		FTRACE_CONTAINER(client, struct ftrace_instance, function);

	if (trace_unlikely(trace_load(state->choosy) ||
			   *slot == (uintptr_t)trace_port_return_trampoline))
		enter_slowly(entry, slot, state);
	else
		record_call(state, entry, *slot);
}

static bool wants(const struct ftrace_client *client, uintptr_t entry)
{
	return ftrace_instance_wants(FTRACE_CONTAINER(client, struct ftrace_instance, function),
				     entry);
}

static int prepare(struct trace_instance *instance)
{
	instance->functions->function = (struct ftrace_client){ .enter = enter, .wants = wants };
	return ftrace_prepare(&instance->functions->function);
}

static void start(struct trace_instance *instance)
{
	ftrace_instance_update(instance);
	ftrace_start(&instance->functions->function);
}

static void stop(struct trace_instance *instance)
{
	ftrace_stop(&instance->functions->function);
}

static void print(struct trace_text *text, struct trace_reader *reader, unsigned cpu,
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
	trace_print_record(text, reader->instance->clock, cpu, &shown);
}

struct trace_tracer ftrace_function_tracer = {
	.name = "function",
	.prepare = prepare,
	.start = start,
	.stop = stop,
	.update = ftrace_instance_update,
	.print = print,
};
