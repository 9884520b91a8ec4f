/*
 * What a reader needs besides the events' formats: trace_printk()'s formats, which records give by
 * address, and the names of system calls. Whatever carries a trace away must carry these too.
 */
#ifndef TRACE_LEGEND_H
#define TRACE_LEGEND_H

#include <trace/event.h>
TRACE_BEGIN_C

struct trace_legend {
	const char *formats;	     /* end to end, each with its NUL; never moved or changed */
	uint32_t formats_size;	     /* atomic: only grows, before any record uses the new one */
	const char *const *syscalls; /* by number; NULL where there is no call */
	size_t syscall_count;
};

extern struct trace_legend trace_legend;

/* Call it at most once, with an array that lasts. It need not wait for the core to start. */
void trace_name_syscalls(const char *const *names, size_t count);

/* The text of `printk_formats`. Context: any. */
void trace_show_printk_formats(struct trace_text *text);

/* An event with this flag starts a struct trace_message_event. */
#define TRACE_EVENT_MESSAGE 0x8000

/* An event whose line is a caller and a message. A call graph shows only the message. */
struct trace_message_event {
	struct trace_event event;
	void (*print_message)(struct trace_text *text, const void *record);
};

TRACE_END_C
#endif
