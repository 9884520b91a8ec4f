/* Records as text. */
#ifndef TRACE_PRINT_H
#define TRACE_PRINT_H

#include <trace/instance.h>
TRACE_BEGIN_C

/* Room for the text of any record. One with a long string of control characters is cut. */
#define TRACE_LINE_MAX 8192

/* Nanoseconds, as seconds to six places. */
void trace_put_seconds(struct trace_text *text, uint64_t ns);

void trace_print_header(struct trace_text *text, const struct trace_instance *instance,
			struct ring_counts counts);
void trace_print_snapshot_help(struct trace_text *text, bool allocated, int cpus);
void trace_print_record(struct trace_text *text, const struct trace_instance *instance,
			unsigned cpu, const struct ring_record *record);

/* The parts of that, for a tracer with a layout of its own. */
char *trace_write_flags(char *out, const struct trace_entry *entry); /* five, and a space */
void trace_print_loss(struct trace_text *text, unsigned cpu, const struct ring_record *record);
void trace_print_event(struct trace_text *text, const struct trace_entry *entry);
void trace_print_marker_text(struct trace_text *text, const void *record);
void trace_end_line(struct trace_text *text);

TRACE_END_C
#endif
