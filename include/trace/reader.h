/* Reading an instance as text, with its CPUs' records merged by time. */
#ifndef TRACE_READER_H
#define TRACE_READER_H

#include <trace/instance.h>
TRACE_BEGIN_C

enum trace_reading {
	TRACE_READ_LIVE,     /* the records that there are now, leaving them in place */
	TRACE_READ_SNAPSHOT, /* the same from the snapshot */
	TRACE_READ_CONSUMING,
};

/* What a call graph's text remembers of one CPU. */
struct trace_reader_graph {
	uint64_t open; /* a bit for each depth whose call has been shown */
	int32_t pid;
	int16_t depth;
	bool begun;
};

struct trace_reader {
	struct trace_instance *instance;
	int cpus;
	enum trace_reading reading;
	uint64_t started; /* the CPUs that have given a record */
	uint64_t origin;  /* for trace_layout: the time that it counts from, or 0 */
	struct ring *rings[TRACE_CPU_LIMIT];
	struct ring_iterator iterators[TRACE_CPU_LIMIT];
	struct trace_reader_graph graphs[TRACE_WITH_FUNCTIONS ? TRACE_CPU_LIMIT : 0];
	uint64_t copy[TRACE_RECORD_MAX / sizeof(uint64_t)];
};

/* A layer's layout, in place of the usual one, for an instance that has its option. Set at start.
 */
extern struct trace_layout {
	uint32_t option_mask;
	void (*header)(struct trace_text *text, const struct trace_instance *instance,
		       struct ring_counts counts);
	void (*print)(struct trace_text *text, struct trace_reader *reader, unsigned cpu,
		      const struct ring_record *record);
} trace_layout;

/* A reader that does not consume stops at the records that exist now. No reader needs closing. */
void trace_reader_open(struct trace_reader *reader, struct trace_instance *instance, int cpus,
		       enum trace_reading reading);

/* The comment lines at the top of `trace` or `snapshot`. */
void trace_reader_header(const struct trace_reader *reader, struct trace_text *text);

/* Appends the next record's text, or returns false if there is none. */
bool trace_reader_next(struct trace_reader *reader, struct trace_text *text);

/* Appends a record's line, as it is without a tracer. */
void trace_reader_print(struct trace_text *text, struct trace_reader *reader, unsigned cpu,
			const struct ring_record *record);

/* A CPU's next record, and past it. `copy` is reader->copy, or NULL if its bytes are unused. */
bool trace_reader_peek(struct trace_reader *reader, unsigned cpu, struct ring_record *record,
		       void *copy);
void trace_reader_pass(struct trace_reader *reader, unsigned cpu, const struct ring_record *record);

/* Skips to the last `count` records. The reader must not consume, and writers must be stopped. */
void trace_reader_seek_last(struct trace_reader *reader, unsigned count);

TRACE_END_C
#endif
