/* An instance: a ring for each CPU, the events that are recorded into them, and its settings. */
#ifndef TRACE_INSTANCE_H
#define TRACE_INSTANCE_H

#include <trace/error_log.h>
#include <trace/event.h>
#include <trace/ring_read.h>

#define TRACE_ALL_CPUS (-1)
#define TRACE_CPU_LIMIT 64 /* a set of CPUs is one word */

/* Why a writer may not go straight to a CPU's ring. */
#define TRACE_GATE_OFF 0x01	 /* tracing_on is 0 */
#define TRACE_GATE_MASKED 0x02	 /* not in tracing_cpumask */
#define TRACE_GATE_MOVING 0x04	 /* being resized: records count as dropped */
#define TRACE_GATE_CLEARING 0x08 /* being cleared: records count as discarded */
#define TRACE_GATE_CLOCK 0x10	 /* open, but not on the port's clock */

struct trace_buffer {
	uint32_t gates;	   /* atomic */
	struct ring *live; /* atomic: the ring that is written and read */
	struct ring ring;
	struct ring_counts cleared; /* control: the counts at the last clear */
	bool piped;		    /* control: a text reader is consuming it */
	char apart[64];		    /* keeps CPUs off each other's cache lines */
};

TRACE_INLINE struct ring *trace_ring(const struct trace_buffer *buffer)
{
	return trace_acquire(buffer->live);
}

struct trace_clock {
	const char *name;
	ring_clock *read; /* NULL for the port's clock */
	bool in_ns;	  /* prints as seconds, rather than as a bare count */
};

enum trace_option {
	TRACE_OPTION_OVERWRITE,
	TRACE_OPTION_EVENT_FORK,
	TRACE_OPTION_COUNT,
};

enum trace_pid_list {
	TRACE_PIDS_ONLY, /* if it exists, only these tasks are recorded */
	TRACE_PIDS_NEVER,
	TRACE_PID_LISTS,
};

/* Written by control; probe context reads `buffers`, `clock`, `options` and `pids`. */
struct trace_instance {
	char *name;		      /* immutable; empty for the first */
	struct trace_buffer *buffers; /* immutable; one for each CPU */
	struct trace_binding *marker; /* immutable; of ftrace:print */
	const struct trace_clock *clock;
	uint32_t page_size;
	uint32_t options; /* a bit for each enum trace_option */
	struct trace_pids *pids[TRACE_PID_LISTS];
	struct trace_error_log errors;
	struct trace_instance *next;
};

/* Why an event's record must be built aside and looked at before it goes into the ring. */
#define TRACE_DETOUR_PIDS 0x1

/* One event in one instance. */
struct trace_binding {
	struct trace_buffer *buffers; /* immutable; the instance's */
	uint32_t detours;	      /* write: control; read: probe context */
	uint16_t id;		      /* immutable; the event's */
	bool enabled;		      /* control */
	bool wanted; /* control: what `enabled` becomes when the change is applied */
	struct trace_probe probe;
	struct trace_event *event;	    /* immutable */
	struct trace_instance *instance;    /* immutable */
	struct trace_binding *next;	    /* control: of the same event */
	struct trace_binding *next_changed; /* control */
	bool changed;			    /* control: it is part of a change */
};

extern struct trace_instance *trace_instances; /* control */
extern const char *const trace_option_names[TRACE_OPTION_COUNT];
extern const struct trace_clock trace_clock_local, trace_clock_global, trace_clock_counter;

/* Registers the events that the linker gathered. Call it once, before anything else. */
int trace_init(struct trace_definition *first, struct trace_definition *end);

/* Makes an instance with rings of `kib` KiB, recording, with no event enabled. */
int trace_instance_create(const char *name, uint64_t kib, struct trace_instance **created);

struct trace_binding *trace_binding_of(const struct trace_instance *instance,
				       const struct trace_event *event);

/* Context: any. */
void trace_set_recording(struct trace_instance *instance, bool on);
bool trace_is_recording(const struct trace_instance *instance);

void trace_set_cpus(struct trace_instance *instance, uint64_t mask);
uint64_t trace_cpus(const struct trace_instance *instance);

void trace_set_option(struct trace_instance *instance, enum trace_option option, bool on);

static inline bool trace_has_option(const struct trace_instance *instance, enum trace_option option)
{
	return trace_load(instance->options) >> option & 1;
}

/* Times of two clocks cannot be compared, so this clears the rings. */
void trace_set_clock(struct trace_instance *instance, const struct trace_clock *clock);

/* In the following, `cpus` is a CPU's number or TRACE_ALL_CPUS. */

#define trace_for_each_cpu(each, cpu)                         \
	for (unsigned each = (cpu) < 0 ? 0 : (unsigned)(cpu); \
	     each < ((cpu) < 0 ? trace_port_cpu_count() : (unsigned)(cpu) + 1); each++)

/* Rounds up to whole pages and keeps the newest records that fit. On failure nothing changes. */
int trace_resize(struct trace_instance *instance, int cpus, uint64_t kib);
uint64_t trace_size_kib(const struct trace_instance *instance, unsigned cpu);

void trace_clear(struct trace_instance *instance, int cpus);

/* The counts since the last clear, which is what Linux's files show. */
struct ring_counts trace_count(const struct trace_instance *instance, int cpus);

#endif
