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

static bool any_cpu_is_piped(const struct debugfs_entry *entry)
{
	trace_for_each_cpu(cpu, entry->cpu) {
		if (entry->instance->buffers[cpu].piped)
			return true;
	}
	return false;
}

static void set_piped(const struct debugfs_entry *entry, bool piped)
{
	trace_for_each_cpu(cpu, entry->cpu)
		entry->instance->buffers[cpu].piped = piped;
}

static int claim_cpus(const struct file *file, struct text_pipe *pipe)
{
	const struct debugfs_entry *entry = debugfs_entry_of(file);
	int err = debugfs_lock_and_pin(file);

	if (err)
		return err;
	if (any_cpu_is_piped(entry)) {
		debugfs_unpin(file);
		err = -EBUSY;
	} else {
		set_piped(entry, true);
		trace_reader_open(&pipe->lines.reader, entry->instance, entry->cpu,
				  TRACE_READ_CONSUMING);
	}
	trace_port_unlock();
	return err;
}

static int pipe_open(struct file *file)
{
	struct text_pipe *pipe;
	int err;

	if (file_writable(file))
		return -EACCES;
	pipe = kzalloc(sizeof(*pipe));
	err = pipe ? claim_cpus(file, pipe) : -ENOMEM;
	if (err) {
		kfree(pipe);
		return err;
	}
	tracing_watch_start(&pipe->watch, pipe_is_ready);
	file->private = pipe;
	return 0;
}

static void pipe_release(struct file *file)
{
	struct text_pipe *pipe = file->private;

	tracing_watch_stop(&pipe->watch);
	trace_port_lock();
	set_piped(debugfs_entry_of(file), false);
	debugfs_unpin(file);
	trace_port_unlock();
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

static long pipe_read(struct file *file, struct io *io, s64 *pos __maybe_unused)
{
	struct text_pipe *pipe = file->private;
	long result = 0;

	while (io->size && !result) {
		/* Check before reading, so that no record from before the stop is missed. */
		bool ended = has_ended(pipe);

		result = read_available(file, io);
		if (result || (ended && !(READ_ONCE(file->f_flags) & O_NONBLOCK)))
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
	.is_stream = true,
};
