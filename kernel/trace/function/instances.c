/* Starting function tracing, and what each instance has of it. */
#include "internal.h"

#ifndef TRACE_PORT_ENTRIES
#define TRACE_PORT_ENTRIES __mcount_loc
#endif
#define FIRST_ENTRY TRACE_PASTE(__start_, TRACE_PORT_ENTRIES)
#define END_OF_ENTRIES TRACE_PASTE(__stop_, TRACE_PORT_ENTRIES)

extern const char FIRST_ENTRY[], END_OF_ENTRIES[];

struct ftrace_settings ftrace_settings;

static const struct {
	const char *name;
	bool on;
} options[FTRACE_OPTIONS_END] = {
	[FTRACE_FORK] = { "function-fork", false },
	[FTRACE_PRINT_PARENT] = { "print-parent", true },
	[FTRACE_STACKS] = { "func_stack_trace", false },
	[FTRACE_SLEEP_TIME] = { "sleep-time", true },
	[FTRACE_GRAPH_TIME] = { "graph-time", true },
	[FTRACE_OVERRUN] = { "funcgraph-overrun", false },
	[FTRACE_CPU] = { "funcgraph-cpu", true },
	[FTRACE_OVERHEAD] = { "funcgraph-overhead", true },
	[FTRACE_PROC] = { "funcgraph-proc", false },
	[FTRACE_DURATION] = { "funcgraph-duration", true },
	[FTRACE_ABSTIME] = { "funcgraph-abstime", false },
	[FTRACE_IRQS] = { "funcgraph-irqs", true },
	[FTRACE_TAIL] = { "funcgraph-tail", false },
	[FTRACE_RETVAL] = { "funcgraph-retval", false },
	[FTRACE_RETVAL_HEX] = { "funcgraph-retval-hex", false },
};

_Static_assert((int)FTRACE_OPTIONS_END < TRACE_OPTIONS_MAX, "an instance's options are one word");

int ftrace_init(void)
{
	struct trace_event *const events[] = { &ftrace_call_event, &ftrace_entry_event,
					       &ftrace_exit_event };
	int err;

	trace_images->sections.entries = FIRST_ENTRY;
	trace_images->sections.entries_end = END_OF_ENTRIES;
	err = ftrace_image_add(trace_images);
	for (size_t i = 0; i < TRACE_COUNT(events); i++)
		err = err ?: trace_event_register(events[i]) ?: trace_event_keep_format(events[i]);
	for (int option = FTRACE_FORK; option < FTRACE_OPTIONS_END; option++)
		trace_option_names[option] = options[option].name;
	trace_tracer_register(&ftrace_function_tracer);
	trace_tracer_register(&ftrace_graph_tracer);
	return err;
}

int ftrace_instance_create(struct trace_instance *instance)
{
	struct ftrace_instance *state = trace_port_alloc(sizeof(*state));

	if (!state)
		return -TRACE_ENOMEM;
	state->instance = instance;
	trace_for_each_cpu(cpu, TRACE_ALL_CPUS)
		state->buffers[cpu] = &instance->buffers[cpu];
	state->calls = trace_binding_of(instance, &ftrace_call_event);
	state->entries = trace_binding_of(instance, &ftrace_entry_event);
	state->exits = trace_binding_of(instance, &ftrace_exit_event);
	instance->functions = state;
	for (int option = FTRACE_FORK; option < FTRACE_OPTIONS_END; option++)
		instance->options |= (uint32_t)options[option].on << option;
	return 0;
}

/* Its tracer has stopped. */
void ftrace_instance_destroy(struct trace_instance *instance)
{
	ftrace_commands_release(instance);
	ftrace_set_free(instance->functions->filter);
	ftrace_set_free(instance->functions->notrace);
}

bool ftrace_instance_wants(const struct ftrace_instance *state, uintptr_t entry)
{
	return ftrace_set_admits(state->filter, entry) &&
	       !(state->notrace && ftrace_set_find(state->notrace, entry));
}

bool ftrace_has_pids(const struct trace_instance *instance)
{
	return instance->pids[TRACE_PIDS_FUNCTION_ONLY] ||
	       instance->pids[TRACE_PIDS_FUNCTION_NEVER];
}

void ftrace_settings_changed(void)
{
	trace_for_each(instance, trace_instances) {
		if (instance->tracer->update)
			instance->tracer->update(instance);
	}
	trace_port_wait_for_probes();
}
