/* `trace` and `snapshot`: the records that were held at opening, as text, leaving them in place. */
#include "tracing.h"
#include <kernel/slab.h>
#include <trace/snapshot.h>
#include <trace/tracer.h>

struct listing {
	bool pauses;		    /* immutable: recording is paused while the file is open */
	s64 position;		    /* file->lock: of the next byte of `lines` */
	struct tracing_lines lines; /* file->lock */
};

/* The node's index says which of the two files it is. Context: the trace lock. */
static void start_listing(struct listing *listing, const struct debugfs_entry *entry)
{
	struct tracing_lines *lines = &listing->lines;
	struct trace_text header = trace_text_on(lines->bytes, sizeof(lines->bytes));

	trace_reader_open(&lines->reader, entry->instance, entry->cpu, entry->index);
	if (entry->instance->tracer->show_kept)
		entry->instance->tracer->show_kept(&lines->reader);
	trace_reader_header(&lines->reader, &header);
	lines->start = 0;
	lines->end = header.length;
	listing->position = 0;
}

static int trace_open(struct file *file)
{
	const struct debugfs_entry *entry = debugfs_entry_of(file);
	struct listing *listing = file_readable(file) ? kmalloc(sizeof(*listing)) : NULL;
	bool live = entry->index == TRACE_READ_LIVE;
	int err = file_readable(file) && !listing ? -ENOMEM : debugfs_lock_and_pin(file);

	if (err) {
		kfree(listing);
		return err;
	}
	if (live && file_writable(file) && (file->f_flags & O_TRUNC)) {
		trace_clear(entry->instance, entry->cpu);
		if (entry->instance->tracer->show_kept)
			trace_snapshot_clear(entry->instance, entry->cpu);
	}
	if (listing) {
		listing->pauses =
			live && trace_has_option(entry->instance, TRACE_OPTION_PAUSE_ON_TRACE);
		if (listing->pauses)
			trace_pause(entry->instance, entry->cpu, true);
		start_listing(listing, entry);
	}
	trace_port_unlock();
	file->private = listing;
	return 0;
}

static void trace_release(struct file *file)
{
	const struct debugfs_entry *entry = debugfs_entry_of(file);
	struct listing *listing = file->private;

	trace_port_lock();
	if (listing && listing->pauses)
		trace_pause(entry->instance, entry->cpu, false);
	debugfs_unpin(file);
	trace_port_unlock();
	kfree(listing);
}

/* The text is generated as it is read, so seeking back starts again from the top. */
static void move_to(struct listing *listing, const struct debugfs_entry *entry, s64 position)
{
	struct tracing_lines *lines = &listing->lines;

	if (position < listing->position) {
		trace_port_lock();
		start_listing(listing, entry);
		trace_port_unlock();
	}
	while (listing->position < position &&
	       (lines->start < lines->end || tracing_lines_refill(lines, TRACING_LINES_BATCH))) {
		size_t count =
			min_t(size_t, position - listing->position, lines->end - lines->start);

		lines->start += count;
		listing->position += (s64)count;
	}
}

static long trace_read(struct file *file, struct io *io, s64 *pos)
{
	struct listing *listing = file->private;
	long count = mutex_lock_killable(&file->lock);

	if (count)
		return count;
	move_to(listing, debugfs_entry_of(file), *pos);
	count = tracing_lines_read(&listing->lines, io);
	if (count > 0) {
		listing->position += count;
		*pos += count;
	}
	mutex_unlock(&file->lock);
	return count;
}

/* Opening with O_TRUNC has cleared the trace, so the text that is written is ignored. */
static long trace_write(struct file *file __maybe_unused, struct io *io, s64 *pos __maybe_unused)
{
	return (long)io->size;
}

const struct file_ops trace_ops = {
	.open = trace_open,
	.release = trace_release,
	.read = trace_read,
	.write = trace_write,
	.llseek = file_llseek,
};

const struct file_ops snapshot_ops = {
	.open = trace_open,
	.release = trace_release,
	.read = trace_read,
	.write = debugfs_control_write,
	.llseek = file_llseek,
};
