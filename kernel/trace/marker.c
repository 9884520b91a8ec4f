/* ftrace:print, the event behind `trace_marker`. */
#include "buffer_internal.h"
#include "event_internal.h"
#include "record_internal.h"
#include <trace/analysis.h>
#include <trace/marker.h>
#include <trace/print.h>

struct marker_layout {
	struct trace_entry common;
	unsigned long ip;
	char buf[];
};

typedef struct marker_layout marker_record __attribute__((__aligned__(4)));

/* The text is followed by a newline, if it has none, and a NUL. */
#define MARKER_ENDING 2
#define SHORT_TEXT_MAX \
	(RING_TYPE_SHORT_MAX * (size_t)RING_WORD - sizeof(marker_record) - MARKER_ENDING)

void trace_print_marker_text(struct trace_text *text, const void *record)
{
	const marker_record *marker = record;
	size_t length = trace_strlen(marker->buf);

	length -= length && marker->buf[length - 1] == '\n';
	if (text->strict)
		trace_put_escaped(text, marker->buf, length);
	else
		trace_put(text, marker->buf, length);
}

static void print_marker(struct trace_text *text, const struct trace_event *event,
			 const void *record)
{
	(void)event;
	trace_printf(text, "%ps: ", (void *)((const marker_record *)record)->ip);
	trace_print_marker_text(text, record);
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

/* Triggers see the text without the added newline, so a filter matches what was written. */
static bool store_between_triggers(struct trace_binding *binding, marker_record *marker,
				   size_t written, size_t length)
{
	struct trace_hit hit = { binding, marker, sizeof(*marker) + written + 1 };
	bool stored;

	marker->buf[written] = '\0';
	if (TRACE_WITH_TRIGGERS)
		trace_triggers_fire(&hit, false);
	marker->buf[length - 1] = '\n';
	stored = trace_record_store(binding, marker, sizeof(*marker) + length + 1);
	marker->buf[written] = '\0';
	if (TRACE_WITH_TRIGGERS)
		trace_triggers_fire(&hit, true);
	return stored;
}

/* `length` is `written`, and one more if a newline is added. */
TRACE_INLINE void fill_marker(marker_record *marker, uintptr_t ip, const char *bytes,
			      size_t written, size_t length)
{
	marker->ip = ip;
	/* The last word has the NUL, and any padding. */
	((ring_word *)marker)[ring_words(sizeof(*marker) + length + 1) - 1] = 0;
	marker->buf[length - 1] = '\n';
	__builtin_memcpy(marker->buf, bytes, written);
}

/* `entered` is the ring that the fast path gave up on, if any. */
static __attribute__((__noinline__)) long write_slowly(struct trace_instance *instance,
						       uintptr_t ip, const char *bytes,
						       size_t written, struct ring *entered)
{
	size_t room = trace_page_room(trace_load(instance->page_size)) - sizeof(marker_record) -
		      MARKER_ENDING;
	TRACE_SMALL_RECORD(small);

	if (entered)
		ring_commit_slowly(entered);
	room = room < TRACE_MARKER_MAX ? room : TRACE_MARKER_MAX;
	written = written < room ? written : room;

	size_t length = written + (bytes[written - 1] != '\n');
	size_t size = sizeof(marker_record) + length + 1;
	struct trace_slot slot = trace_record_begin_raw(instance->marker, size, &small);
	bool stored = true;

	if (!slot.record)
		return -TRACE_EBADF;
	fill_marker(slot.record, ip, bytes, written, length);
	if (slot.ring) {
		ring_commit(slot.ring);
	} else {
		stored = store_between_triggers(instance->marker, slot.record, written, length);
		trace_record_abandon(slot, size);
	}
	return stored ? (long)written : -TRACE_EBADF;
}

/* The fast path takes text that has a one-word header, and so fits any page. */
TRACE_INLINE long write_marker(struct trace_instance *instance, uintptr_t ip, const char *bytes,
			       size_t written)
{
	const struct trace_binding *binding = instance->marker;
	struct ring *ring;
	void *record;

	if (trace_unlikely(!written || written > SHORT_TEXT_MAX ||
			   trace_load(binding->slow_path)) ||
	    !trace_enter_ring(&binding->buffers[trace_port_cpu()], &ring))
		return written ? write_slowly(instance, ip, bytes, written, NULL) : 0;

	size_t length = written + (bytes[written - 1] != '\n');

	if (!ring_reserve_fast(ring, sizeof(marker_record) + length + 1, &record))
		return write_slowly(instance, ip, bytes, written, ring);
	trace_port_describe(record, binding->id);
	fill_marker(record, ip, bytes, written, length);
	ring_commit_fast(ring);
	return (long)written;
}

TRACE_ENTRANCE long trace_marker_write(struct trace_instance *instance, uintptr_t ip,
				       const char *bytes, size_t length)
{
	long result;

	trace_port_probe_enter();
	result = write_marker(instance, ip, bytes, length);
	trace_port_probe_leave();
	return result;
}
