/* Reading an instance as text, with its CPUs' records merged by time. */
#ifndef TRACE_READER_H
#define TRACE_READER_H

#include <trace/instance.h>

enum trace_reading {
	TRACE_READ_LIVE,     /* the records that there are now, leaving them in place */
	TRACE_READ_SNAPSHOT, /* the same from the snapshot */
	TRACE_READ_CONSUMING,
};

struct trace_reader {
	struct trace_instance *instance;
	int cpus;
	enum trace_reading reading;
	uint64_t started; /* the CPUs that have given a record */
	struct ring *rings[TRACE_CPU_LIMIT];
	struct ring_iterator iterators[TRACE_CPU_LIMIT];
	uint64_t copy[TRACE_RECORD_MAX / sizeof(uint64_t)];
};

/* One that does not consume ends with the last record that there is now. None needs closing. */
void trace_reader_open(struct trace_reader *reader, struct trace_instance *instance, int cpus,
		       enum trace_reading reading);

/* What stands above the records of a reader that does not consume. */
void trace_reader_header(const struct trace_reader *reader, struct trace_text *text);

/* Appends the next record's text, or returns false if there is none. */
bool trace_reader_next(struct trace_reader *reader, struct trace_text *text);

/* Leaves only the last `count` records to a reader that does not consume. For stopped writers. */
void trace_reader_seek_last(struct trace_reader *reader, unsigned count);

#endif
