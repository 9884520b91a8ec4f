/* What the files of function tracing share. */
#ifndef TRACE_FUNCTION_INTERNAL_H
#define TRACE_FUNCTION_INTERNAL_H

#include "../record_internal.h"
#include <trace/function_frames.h>
#include <trace/function_tracers.h>
#include <trace/reader.h>
#include <trace/tracer.h>

_Static_assert(TRACE_WITH_FUNCTIONS, "without function tracing, leave out function/");

/* The options that these tracers add to an instance's. */
enum ftrace_option {
	FTRACE_FORK = TRACE_OPTION_FUNCTION_FORK,
	FTRACE_PRINT_PARENT,
	FTRACE_STACKS,
	FTRACE_SLEEP_TIME,
	FTRACE_GRAPH_TIME,
	FTRACE_OVERRUN,
	FTRACE_CPU,
	FTRACE_OVERHEAD,
	FTRACE_PROC,
	FTRACE_DURATION,
	FTRACE_ABSTIME,
	FTRACE_IRQS,
	FTRACE_TAIL,
	FTRACE_RETVAL,
	FTRACE_RETVAL_HEX,
	FTRACE_OPTIONS_END,
};

#define ftrace_has_option(instance, option) trace_has_option(instance, (enum trace_option)(option))

#define FTRACE_CONTAINER(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

struct ftrace_set {
	struct ftrace_set *next; /* control: of all sets */
	bool *gone;		 /* for each entry: its function has left the set */
	size_t count;
	uintptr_t entries[];
};

/* Where the entry is in the set, or NULL. Context: probe or control. */
uintptr_t *ftrace_set_find(const struct ftrace_set *set, uintptr_t entry);

static inline bool ftrace_set_admits(const struct ftrace_set *set, uintptr_t entry)
{
	return !set || ftrace_set_find(set, entry);
}

/* [!]GLOB[:mod:[!]GLOB], or the number of a line of available_filter_functions. */
struct ftrace_pattern {
	struct trace_span name, module;
	bool by_module, other_modules;
	uint64_t number; /* or 0 */
};

#define FTRACE_NO_MATCH "No function matches; see available_filter_functions"

/* Sets `marked` on the functions that match, and gives their number. */
size_t ftrace_mark(const struct ftrace_pattern *pattern, bool mark);

/* Marks the functions of the set, and no others. */
void ftrace_mark_set(const struct ftrace_set *set);

/* Makes a set of the marked functions, or NULL if there is none. */
int ftrace_set_create(struct ftrace_set **created);

/* No CPU may be using it. Accepts NULL. */
void ftrace_set_free(struct ftrace_set *set);

/* Takes a function out of a set that is in use, if it is there. */
void ftrace_set_drop(struct ftrace_set *set, uintptr_t entry);

/* Takes an image's functions out of every set. */
void ftrace_sets_forget(const struct ftrace_table *table);

/* A write's commands are gathered, and then carried out or dropped together. */
int ftrace_command_gather(struct trace_instance *instance, const struct ftrace_pattern *pattern,
			  bool remove, struct trace_span text, struct trace_error *error);
int ftrace_commands_finish(int err);

/* Removes an instance's, if it is not NULL, and those that have no function left. */
void ftrace_commands_release(const struct trace_instance *instance);

/* Gives a new image's table what the profiler needs, if that has been used. */
int ftrace_profile_add(struct ftrace_table *table);

extern struct ftrace_client *ftrace_clients[FTRACE_CLIENTS_MAX]; /* write: control */

/* The current task's innermost frame that is the client's, from `frame` outwards; or NULL. */
TRACE_INLINE struct ftrace_frame *ftrace_frame_below(const struct ftrace_returns *returns,
						     struct ftrace_frame *frame, uint32_t serial)
{
	for (; frame > returns->frames; frame--) {
		if (frame->serial == serial)
			return frame;
	}
	return NULL;
}

#define FTRACE_SLOW_PATH static TRACE_NOTRACE __attribute__((__noinline__))

#define FTRACE_FIELD(record, type, name, is_signed)                                               \
	{                                                                                         \
#type, #name, offsetof(struct record, name), sizeof(type), 0, TRACE_FIELD_SCALAR, \
			is_signed                                                                 \
	}

#define FTRACE_EVENT(event_name, event_class)                                                    \
	{                                                                                        \
		.system = "ftrace", .name = (event_name), .class = &(event_class),               \
		.flags = TRACE_EVENT_UNLABELLED | TRACE_EVENT_INTERNAL | TRACE_EVENT_NO_TRIGGERS \
	}

/* Records are aligned to 4 bytes. */
#define FTRACE_RECORD __attribute__((__packed__, __aligned__(4)))

struct FTRACE_RECORD ftrace_entry_record {
	struct trace_entry common;
	unsigned long func;
	int depth;
};

struct FTRACE_RECORD ftrace_exit_record {
	struct trace_entry common;
	unsigned long func;
	int depth;
	unsigned int overrun;
	unsigned long long calltime, rettime;
	unsigned long retval;
};

extern struct trace_event ftrace_call_event, ftrace_entry_event, ftrace_exit_event;
extern struct trace_tracer ftrace_function_tracer, ftrace_graph_tracer;

/* What both tracers share. */
bool ftrace_has_pids(const struct trace_instance *instance);

void ftrace_graph_header(struct trace_text *text, const struct trace_instance *instance);
void ftrace_graph_print(struct trace_text *text, struct trace_reader *reader, unsigned cpu,
			const struct ring_record *record);

/* Microseconds in at most eight columns, and the unit. */
void ftrace_put_duration(struct trace_text *text, uint64_t ns);

#endif
