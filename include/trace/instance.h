/* An instance: a ring for each CPU, the events that are recorded into them, and its settings. */
#ifndef TRACE_INSTANCE_H
#define TRACE_INSTANCE_H

#include <trace/error_log.h>
#include <trace/event.h>
#include <trace/ring_read.h>

#define TRACE_ALL_CPUS (-1)

/* Why a writer may not go straight to a CPU's ring. */
#define TRACE_GATE_OFF 0x01	 /* tracing_on is 0 */
#define TRACE_GATE_PAUSED 0x02	 /* `trace` is open, with the pause-on-trace option */
#define TRACE_GATE_MASKED 0x04	 /* not in tracing_cpumask */
#define TRACE_GATE_MOVING 0x08	 /* being resized: records count as dropped */
#define TRACE_GATE_CLEARING 0x10 /* being cleared: records count as discarded */
#define TRACE_GATE_CLOCK 0x20	 /* open, but not on the port's clock */

struct trace_buffer {
	uint32_t gates; /* atomic */
	uintptr_t live; /* atomic: the address of the ring that is written; the other is the
			   snapshot */
	struct ring rings[2];
	uint64_t kib;	 /* control: the size that was asked for */
	unsigned pauses; /* control */
	bool piped;	 /* control: a text reader is consuming it */
	char apart[64];	 /* keeps CPUs off each other's cache lines */
};

/* A snapshot may swap the two at any time, so whoever needs one for long must ask only once. */
TRACE_INLINE struct ring *trace_ring(const struct trace_buffer *buffer)
{
	return (struct ring *)trace_acquire(buffer->live);
}

static inline struct ring *trace_spare_ring(const struct trace_buffer *buffer)
{
	return (struct ring *)&buffer->rings[trace_ring(buffer) == &buffer->rings[0]];
}

struct trace_clock {
	const char *name;
	ring_clock *read; /* NULL for the port's clock */
	bool in_ns;	  /* prints as seconds, rather than as a bare count */
};

enum trace_option {
	TRACE_OPTION_OVERWRITE,
	TRACE_OPTION_EVENT_FORK,
	TRACE_OPTION_STACKTRACE,
	TRACE_OPTION_PAUSE_ON_TRACE,
	TRACE_OPTION_COUNT,
};

enum trace_pid_list {
	TRACE_PIDS_ONLY, /* if it exists, only these tasks are recorded */
	TRACE_PIDS_NEVER,
	TRACE_PID_LISTS,
};

struct trace_instance {
	/* Immutable. */
	char *name;			      /* empty for the first */
	uint64_t serial;		      /* never given to another */
	struct trace_buffer *buffers;	      /* one for each CPU */
	struct trace_binding *marker, *stack; /* of ftrace:print and ftrace:kernel_stack */

	/* Write: control; read: any. */
	const struct trace_clock *clock;
	uint32_t page_size;
	uint32_t options;      /* a bit for each enum trace_option */
	unsigned wake_percent; /* how full a ring must be for `poll` on its pages */
	bool snapshot_ready;
	struct trace_pids *pids[TRACE_PID_LISTS];
	struct trace_instance *next;

	/* Control. */
	unsigned users; /* such as open files; it cannot be removed while there are any */
	unsigned snapshot_holds;
	struct trace_error_log errors;
};

/* Why an event's record must be built aside and looked at before it goes into the ring. */
#define TRACE_DETOUR_PIDS 0x01
#define TRACE_DETOUR_FILTER 0x02
#define TRACE_DETOUR_STACK 0x04
#define TRACE_DETOUR_HELD 0x08
#define TRACE_DETOUR_LATE_TRIGGERS 0x10
#define TRACE_DETOUR_TAP 0x20

/* Deals with a record that took a detour. Context: probe. */
typedef void trace_judge(const struct trace_binding *binding, const void *record, size_t size);

/* One event in one instance. */
struct trace_binding {
	/* Immutable. */
	struct trace_buffer *buffers; /* the instance's */
	struct trace_event *event;
	struct trace_instance *instance;
	uint16_t id; /* the event's */

	/* Write: control; read: probe context. */
	uint32_t detours;
	trace_judge *judge;
	struct trace_filter *filter;
	struct trace_trigger *triggers;
	struct trace_probe probe;

	unsigned
		enabled; /* atomic: 0 or 1; triggers swap it, which not all CPUs can do to a byte */

	/* Control. */
	unsigned holds;		    /* by triggers that watch it or switch it */
	char *filter_refusal;	    /* what the `filter` file shows of the last refusal, or NULL */
	char *system_refusal;	    /* the same for its system's file */
	struct trace_binding *next; /* of the same event */
	bool attached;
	bool changed, wanted; /* it is part of a change, and what `enabled` then becomes */
	struct trace_binding *next_changed;
};

extern struct trace_instance *trace_instances; /* control */
extern const char *const trace_option_names[TRACE_OPTION_COUNT];
extern const struct trace_clock trace_clock_local, trace_clock_global, trace_clock_counter;

/* The clocks that can be chosen by name, and then NULL. A kernel with more sets it at start-up. */
extern const struct trace_clock *const *trace_clocks;

/* Makes an instance with rings of `kib` KiB, recording, with no event enabled. */
int trace_instance_create(const char *name, uint64_t kib, struct trace_instance **created);

/* Refused with -TRACE_EBUSY while it has users. Its events and triggers go with it. */
int trace_instance_destroy(struct trace_instance *instance);

/*
 * NULL for a NULL event, as trace_event_find() gives for a wrong name. Enabling that, setting its
 * filter or triggers and showing its histograms give -TRACE_ENOENT.
 */
struct trace_binding *trace_binding_of(const struct trace_instance *instance,
				       const struct trace_event *event);

/* Context: any. Setting returns whether that was a change. */
bool trace_set_recording(struct trace_instance *instance, bool on);
bool trace_is_recording(const struct trace_instance *instance);

/* Pauses nest, and stop recording without touching the switch. */
void trace_pause(struct trace_instance *instance, int cpus, bool pause);

void trace_set_cpus(struct trace_instance *instance, uint64_t mask);
uint64_t trace_cpus(const struct trace_instance *instance);

void trace_set_option(struct trace_instance *instance, enum trace_option option, bool on);

static inline bool trace_has_option(const struct trace_instance *instance, enum trace_option option)
{
	return trace_load(instance->options) >> option & 1;
}

/* Times of two clocks cannot be compared, so this clears the rings. */
void trace_set_clock(struct trace_instance *instance, const struct trace_clock *clock);

/* Context for both: any. */
static inline uint64_t trace_clock_read(const struct trace_clock *clock)
{
	return clock->read ? clock->read() : trace_port_clock();
}

static inline uint64_t trace_now(const struct trace_instance *instance)
{
	return trace_clock_read(trace_acquire(instance->clock));
}

/* In the following, `cpus` is a CPU's number or TRACE_ALL_CPUS. */

#define trace_for_each_cpu(each, cpu)                         \
	for (unsigned each = (cpu) < 0 ? 0 : (unsigned)(cpu); \
	     each < ((cpu) < 0 ? trace_port_cpu_count() : (unsigned)(cpu) + 1); each++)

/* Rounds up to whole pages and keeps the newest records that fit. On failure nothing changes. */
int trace_resize(struct trace_instance *instance, int cpus, uint64_t kib);
uint64_t trace_size_kib(const struct trace_instance *instance, unsigned cpu);

/* Rounds up to a power of two, at most RING_PAGE_MAX. A change of size clears the rings. */
int trace_set_page_size(struct trace_instance *instance, uint64_t kib);

void trace_clear(struct trace_instance *instance, int cpus);

/* The counts since the last clear, which is what Linux's files show. */
struct ring_counts trace_count(const struct trace_instance *instance, int cpus);

/* The counts since the instance was made, with the snapshot's. */
struct ring_counts trace_count_lifetime(const struct trace_instance *instance, unsigned cpu);

#endif
