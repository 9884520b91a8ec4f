/* The function tracers' settings, and the files that show them. */
#ifndef TRACE_FUNCTION_TRACERS_H
#define TRACE_FUNCTION_TRACERS_H

#include <trace/function.h>
#include <trace/reader.h>
TRACE_BEGIN_C

/* Functions, by address. Where a set restricts something, NULL is no restriction. */
struct ftrace_set;

/* One instance's. Write: control; read: probe context. */
struct ftrace_instance {
	struct ftrace_client function, graph;
	struct trace_instance *instance;
	struct trace_binding *calls, *entries, *exits;
	struct ftrace_set *filter, *notrace;
	const struct trace_buffer
		*buffers[TRACE_CPU_LIMIT]; /* the instance's, found with one load */
};

/* Those that all instances share. Write: control, and then ftrace_settings_changed(). */
extern struct ftrace_settings {
	struct ftrace_set *graph_functions, *graph_notrace, *stack_filter;
	uint64_t max_depth, threshold_ns; /* 0 for none */
} ftrace_settings;

void ftrace_settings_changed(void);

/*
 * Adds what each word of the text matches to the set, or with `!` takes it out. With `replace` it
 * starts from nothing. With an instance, a word may also be a command for that. All or nothing.
 */
int ftrace_set_write(struct ftrace_set **set, bool replace, struct trace_instance *commanded,
		     struct trace_span text, struct trace_error *error);
void ftrace_set_show(struct trace_text *text, const struct ftrace_set *set);
void ftrace_commands_show(struct trace_text *text, const struct trace_instance *instance);

/* For any tracer that records calls: whether the filters admit one, its record, and the text. */
bool ftrace_instance_wants(const struct ftrace_instance *state, uintptr_t entry);
bool ftrace_record_call(struct trace_instance *instance, uintptr_t entry, uintptr_t caller);
void ftrace_print(struct trace_text *text, struct trace_reader *reader, unsigned cpu,
		  const struct ring_record *record);

/* The name, and the module in brackets. */
void ftrace_show_function(struct trace_text *text, struct ftrace_table *table,
			  struct ftrace_function *function);

/* The profiler. Starting it clears its counts. */
int ftrace_profile_set(bool on);
bool ftrace_profile_is_on(void);
int ftrace_profile_show(struct trace_text *text, unsigned cpu);

/* The stack tracer, which keeps the deepest stack that it has seen. */
extern size_t ftrace_stack_max; /* atomic */
int ftrace_stack_set(bool on);
bool ftrace_stack_is_on(void);
void ftrace_stack_show(struct trace_text *text);

TRACE_END_C
#endif
