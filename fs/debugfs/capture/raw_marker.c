/* `trace_marker_raw` and its record, ftrace:raw_data: a 4-byte id, and then any bytes. */
#include "../../../kernel/trace/buffer_internal.h"
#include "capture.h"
#include <kernel/init.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <trace/marker.h>
#include <trace/record.h>

/* More would not fit a line of text, at three characters each. */
#define SHOWN_MAX 2048

struct raw_record {
	struct trace_entry common;
	u32 id;
	u8 buf[];
};

/* The record has no length of its own, so the zeros that fill its last word are shown too. */
static void print_raw(struct trace_text *text, const struct trace_event *event __maybe_unused,
		      const void *record)
{
	const struct raw_record *raw = record;
	size_t count = max(text->record_size, sizeof(*raw)) - sizeof(*raw);

	trace_printf(text, "# %x buf:", raw->id);
	for (size_t i = 0; i < min_t(size_t, count, SHOWN_MAX); i++)
		trace_printf(text, " %02x", raw->buf[i]);
	if (count > SHOWN_MAX)
		trace_puts(text, " ...");
}

static const struct trace_field fields[] = {
	{ "unsigned int", "id", offsetof(struct raw_record, id), sizeof(u32), 0, TRACE_FIELD_SCALAR,
	  false },
	{ "char", "buf", offsetof(struct raw_record, buf), 0, 0, TRACE_FIELD_ARRAY, false },
};

static const struct trace_event_class raw_class = {
	.fields = fields,
	.field_count = ARRAY_SIZE(fields),
	.print_format = "\"id:%04x %08x\", REC->id, (int)REC->buf[0]",
	.print = print_raw,
};

static struct trace_event raw_event = {
	.system = "ftrace",
	.name = "raw_data",
	.class = &raw_class,
	.flags = TRACE_EVENT_UNLABELLED | TRACE_EVENT_INTERNAL | TRACE_EVENT_NO_TRIGGERS,
};

static bool record_raw(struct trace_instance *instance, const char *bytes, size_t length)
{
	size_t size = sizeof(struct trace_entry) + length;
	struct trace_slot slot;

	trace_port_probe_enter();
	/* Any binding leads to the instance's rings. */
	slot = trace_record_reserve(instance->marker, size);
	if (slot.record) {
		trace_port_describe(slot.record, raw_event.id);
		((ring_word *)slot.record)[ring_words(size) - 1] = 0;
		memcpy((char *)slot.record + sizeof(struct trace_entry), bytes, length);
		ring_commit(slot.ring);
	}
	trace_port_probe_leave();
	return slot.record;
}

/* Unlike text, binary data is of no use when cut, so too much is refused. */
static long tracing_mark_raw_write(struct file *file, struct io *io, s64 *pos __maybe_unused)
{
	struct trace_instance *instance = debugfs_entry_of(file)->instance;
	size_t room = trace_page_room(READ_ONCE(instance->page_size)) - sizeof(struct trace_entry);
	size_t length = io->size;
	char *bytes;
	long err;

	if (!trace_has_option(instance, TRACE_OPTION_MARKERS) || length < sizeof(u32) ||
	    length > min_t(size_t, room, TRACE_MARKER_MAX))
		return -EINVAL;
	bytes = kmalloc(length);
	err = bytes ? io_copy_in(io, bytes, length) : -ENOMEM;
	if (!err && !record_raw(instance, bytes, length))
		err = -EBADF;
	kfree(bytes);
	return err ?: (long)length;
}

static const struct file_ops raw_marker_ops = {
	.open = tracefs_open_for_writing,
	.release = debugfs_control_release,
	.write = tracing_mark_raw_write,
};

DEBUGFS_ADD(tracefs_root, "trace_marker_raw", .ops = &raw_marker_ops);

static int raw_marker_init(void)
{
	int err;

	trace_port_lock();
	err = trace_event_register(&raw_event) ?: trace_event_keep_format(&raw_event);
	trace_port_unlock();
	return err;
}
initcall(raw_marker_init);

TABLE_ENTRY(tracefs_help) = {
	"\n  trace_marker_raw\t- Each write, a 4-byte id and any bytes, becomes a record\n", NULL
};
