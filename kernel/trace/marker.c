/* ftrace:print, the event behind `trace_marker`. */
#include "core.h"
#include <trace/marker.h>

struct marker_layout {
	struct trace_entry common;
	unsigned long ip;
	char buf[];
};

typedef struct marker_layout marker_record __attribute__((__aligned__(4)));

/* The text is followed by a newline, if it has none, and a NUL. */
#define MARKER_ENDING 2

static void print_marker(struct trace_text *text, const struct trace_event *event,
			 const void *record)
{
	const marker_record *marker = record;
	size_t length = trace_strlen(marker->buf);

	(void)event;
	trace_printf(text, "%ps: ", (void *)marker->ip);
	trace_put(text, marker->buf, length - (length && marker->buf[length - 1] == '\n'));
}

static const struct trace_field marker_fields[] = {
	{ "unsigned long", "ip", offsetof(marker_record, ip), sizeof(long), 0, TRACE_FIELD_SCALAR,
	  false },
	{ "char", "buf", offsetof(marker_record, buf), 0, 0, TRACE_FIELD_ARRAY, false },
};

static const struct trace_event_class marker_class = {
	.fields = marker_fields,
	.field_count = TRACE_COUNT(marker_fields),
	.print_format = "\"%ps: %s\", (void *)REC->ip, REC->buf",
	.print = print_marker,
};

struct trace_event trace_marker_event = {
	.system = "ftrace",
	.name = "print",
	.class = &marker_class,
	.flags = TRACE_EVENT_UNLABELLED | TRACE_EVENT_INTERNAL,
};

static long write_marker(struct trace_instance *instance, uintptr_t ip, const char *bytes,
			 size_t length)
{
	const struct trace_buffer *buffer = &instance->buffers[trace_port_cpu()];
	size_t room = trace_load(buffer->ring.page_size) - sizeof(struct ring_page_header) -
		      2 * (size_t)RING_WORD - sizeof(marker_record) - MARKER_ENDING;

	if (length > room)
		length = room;

	size_t end = length + (bytes[length - 1] != '\n');
	size_t size = sizeof(marker_record) + end + 1;
	struct trace_slot slot = trace_record_begin(instance->marker, size);
	marker_record *marker = slot.record;

	if (!marker)
		return -TRACE_EBADF;
	marker->ip = ip;
	__builtin_memcpy(marker->buf, bytes, length);
	marker->buf[end - 1] = '\n';
	marker->buf[end] = '\0';
	trace_record_end(instance->marker, slot, size);
	return (long)length;
}

long trace_marker_write(struct trace_instance *instance, uintptr_t ip, const char *bytes,
			size_t length)
{
	long result;

	if (!length)
		return 0;
	trace_port_probe_enter();
	result = write_marker(instance, ip, bytes,
			      length < TRACE_MARKER_MAX ? length : TRACE_MARKER_MAX);
	trace_port_probe_leave();
	return result;
}
