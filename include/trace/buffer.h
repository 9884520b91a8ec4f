/* An instance's buffer for one CPU: its live ring, and a spare one for the snapshot. */
#ifndef TRACE_BUFFER_H
#define TRACE_BUFFER_H

#include <trace/ring_read.h>
TRACE_BEGIN_C

struct trace_instance;

#define TRACE_ALL_CPUS (-1)

/* A buffer's flags. While any is set, writers leave the fast path. */
#define TRACE_BUFFER_OFF 0x01	   /* tracing_on is 0 */
#define TRACE_BUFFER_PAUSED 0x02   /* `trace` is open, with the pause-on-trace option */
#define TRACE_BUFFER_MASKED 0x04   /* not in tracing_cpumask */
#define TRACE_BUFFER_MOVING 0x08   /* being resized: records count as dropped */
#define TRACE_BUFFER_CLEARING 0x10 /* being cleared: records count as discarded */
#define TRACE_BUFFER_CLOCK 0x20	   /* records are written, but with a clock other than the port's */

struct trace_buffer {
	uint32_t flags; /* atomic */
	uintptr_t live; /* atomic: the ring that is written; the other is the snapshot */
	struct ring rings[2];
	uint64_t kib;	  /* control: the size that was asked for */
	unsigned pauses;  /* control */
	bool piped;	  /* control: a text reader is consuming it */
	char padding[48]; /* with the control fields, keeps CPUs off each other's cache lines */
};

/* A snapshot may swap the two rings at any time, so call this once and keep the result. */
TRACE_INLINE struct ring *trace_ring(const struct trace_buffer *buffer)
{
	return (struct ring *)trace_acquire(buffer->live);
}

/*
 * Fails unless the buffer is simply recording, and the caller is its outermost writer. That goes on
 * with ring_reserve_fast(), and if this fails, leaves by ring_commit_slowly().
 */
TRACE_INLINE bool trace_enter_ring(const struct trace_buffer *buffer, struct ring **ring)
{
	*ring = trace_ring(buffer);
	if (trace_unlikely(trace_acquire(buffer->flags) | (*ring)->depth))
		return false;
	(*ring)->depth = 1;
	trace_barrier();
	return true;
}

TRACE_INLINE struct ring *trace_spare_ring(const struct trace_buffer *buffer)
{
	return (struct ring *)&buffer->rings[trace_ring(buffer) == &buffer->rings[0]];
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

TRACE_END_C
#endif
