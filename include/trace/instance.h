/* An instance: a ring for each CPU, the events that are recorded into them, and its settings. */
#ifndef TRACE_INSTANCE_H
#define TRACE_INSTANCE_H

#include <trace/binding.h>
#include <trace/buffer.h>
#include <trace/clock.h>
#include <trace/error_log.h>
TRACE_BEGIN_C

enum trace_option {
	TRACE_OPTION_OVERWRITE,
	TRACE_OPTION_EVENT_FORK,
	TRACE_OPTION_STACKTRACE,
	TRACE_OPTION_PAUSE_ON_TRACE,
	TRACE_OPTION_CONTEXT_INFO,
	TRACE_OPTION_IRQ_INFO,
	TRACE_OPTION_RECORD_TGID,
	TRACE_OPTION_SYM_OFFSET,
	TRACE_OPTION_MARKERS,	    /* these two are for the kernel to heed */
	TRACE_OPTION_RECORD_CMD,    /* only the first instance's counts */
	TRACE_OPTION_FUNCTION_FORK, /* the first of those that function tracing adds */
	TRACE_OPTIONS_MAX = 32,
};

enum trace_pid_list {
	TRACE_PIDS_ONLY, /* if it exists, only these tasks are recorded */
	TRACE_PIDS_NEVER,
	TRACE_PIDS_FUNCTION_ONLY, /* the same two for functions */
	TRACE_PIDS_FUNCTION_NEVER,
	TRACE_PID_LISTS,
};

struct trace_instance {
	/* Immutable. */
	char *name;			      /* empty for the first */
	uint64_t serial;		      /* never given to another */
	struct trace_buffer *buffers;	      /* one for each CPU */
	struct trace_binding *marker, *stack; /* of ftrace:print and ftrace:kernel_stack */
	struct ftrace_instance *functions;

	/* Write: control; read: any. */
	const struct trace_clock *clock;
	uint32_t page_size;
	uint32_t options;      /* a bit for each enum trace_option */
	unsigned wake_percent; /* how full a ring must be for `poll` on its pages */
	bool snapshot_ready;
	uint64_t max_latency_ns; /* atomic: for a tracer that keeps the worst case */
	struct trace_pids *pids[TRACE_PID_LISTS];
	struct trace_instance *next;

	/* Control. */
	const struct trace_tracer *tracer;
	unsigned users; /* such as open files; it cannot be removed while there are any */
	unsigned snapshot_holds;
	struct trace_error_log errors;
};

extern struct trace_instance *trace_instances; /* control */
extern uint64_t trace_written_to_removed;      /* control: records of instances that are gone */
extern const char *trace_option_names[TRACE_OPTIONS_MAX]; /* up to a NULL */

/* Makes an instance with rings of `kib` KiB, recording, with no event enabled. */
int trace_instance_create(const char *name, uint64_t kib, struct trace_instance **created);

/* Refused with -TRACE_EBUSY while it has users. Its events and triggers go with it. */
int trace_instance_destroy(struct trace_instance *instance);

/* Context: any. Setting returns whether that was a change. */
bool trace_set_recording(struct trace_instance *instance, bool on);
bool trace_is_recording(const struct trace_instance *instance);

/* Pauses nest, and stop recording without changing `tracing_on`. */
void trace_pause(struct trace_instance *instance, int cpus, bool pause);

void trace_set_cpus(struct trace_instance *instance, uint64_t mask);
uint64_t trace_cpus(const struct trace_instance *instance);

/* Adds an option, which is on or off at first in every instance. Returns its number. */
enum trace_option trace_option_add(const char *name, bool on);
void trace_set_option(struct trace_instance *instance, enum trace_option option, bool on);

TRACE_INLINE bool trace_has_option(const struct trace_instance *instance, enum trace_option option)
{
	return trace_load(instance->options) >> option & 1;
}

/* Times of two clocks cannot be compared, so this clears the rings. */
void trace_set_clock(struct trace_instance *instance, const struct trace_clock *clock);

/* Context: any. */
TRACE_INLINE uint64_t trace_now(const struct trace_instance *instance)
{
	return trace_clock_read(trace_acquire(instance->clock));
}

TRACE_END_C
#endif
