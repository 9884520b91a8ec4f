/* `trace_pipe`: records as text, consumed as they are read. A CPU has one such reader at a time. */
#include "tracing.h"
#include <kernel/slab.h>

struct text_pipe {
	struct tracing_watch watch;
	bool gave_text;		    /* write: file->lock */
	struct tracing_lines lines; /* write: file->lock */
};

/* As on Linux, the file ends when tracing is off, but only once it has given something. */
static bool has_ended(const struct text_pipe *pipe)
{
	return READ_ONCE(pipe->gave_text) && !trace_is_recording(pipe->lines.reader.instance);
}

static bool pipe_is_ready(const struct tracing_watch *watch)
{
	const struct text_pipe *pipe = container_of(watch, struct text_pipe, watch);
	const struct trace_reader *reader = &pipe->lines.reader;

	trace_for_each_cpu(cpu, reader->cpus) {
		if (ring_has_records(trace_ring(&reader->instance->buffers[cpu])))
			return true;
	}
	return READ_ONCE(pipe->lines.start) < READ_ONCE(pipe->lines.end) || has_ended(pipe);
}

static int claim_cpus(const struct debugfs_entry *entry, bool claim)
{
	struct trace_buffer *buffers = entry->instance->buffers;
	bool busy = false;

	trace_port_lock();
	trace_for_each_cpu(cpu, entry->cpu)
		busy |= claim && buffers[cpu].piped;
	if (!busy) {
		trace_for_each_cpu(cpu, entry->cpu)
			buffers[cpu].piped = claim;
	}
	trace_port_unlock();
	return busy ? -EBUSY : 0;
}

static int pipe_open(struct file *file)
{
	const struct debugfs_entry *entry = debugfs_entry_of(file);
	struct text_pipe *pipe;

	if (file->writable)
		return -EACCES;
	pipe = kzalloc(sizeof(*pipe));
	if (!pipe)
		return -ENOMEM;
	if (claim_cpus(entry, true)) {
		kfree(pipe);
		return -EBUSY;
	}
	trace_reader_open(&pipe->lines.reader, entry->instance, entry->cpu, true);
	tracing_watch_start(&pipe->watch, pipe_is_ready);
	file->private = pipe;
	return 0;
}

static void pipe_release(struct file *file)
{
	struct text_pipe *pipe = file->private;

	tracing_watch_stop(&pipe->watch);
	claim_cpus(debugfs_entry_of(file), false);
	kfree(pipe);
}

static long read_available(struct file *file, struct io *io)
{
	struct text_pipe *pipe = file->private;
	long count = mutex_lock_killable(&file->lock);

	if (count)
		return count;
	count = tracing_lines_read(&pipe->lines, io);
	if (count > 0)
		WRITE_ONCE(pipe->gave_text, true);
	mutex_unlock(&file->lock);
	return count;
}

static long pipe_read(struct file *file, struct io *io, s64 *pos)
{
	struct text_pipe *pipe = file->private;
	long result = 0;

	(void)pos;
	while (io->size && !result) {
		/* Asked first, so that the records from before tracing stopped are all read. */
		bool ended = has_ended(pipe);

		result = read_available(file, io);
		if (result || (ended && !(READ_ONCE(file->flags) & O_NONBLOCK)))
			break;
		result = tracing_watch_wait(&pipe->watch, file);
	}
	return result;
}

static unsigned pipe_poll(struct file *file, struct poll_table *table)
{
	struct text_pipe *pipe = file->private;

	return tracing_watch_poll(&pipe->watch, table);
}

const struct file_ops trace_pipe_ops = {
	.open = pipe_open,
	.release = pipe_release,
	.read = pipe_read,
	.poll = pipe_poll,
};
