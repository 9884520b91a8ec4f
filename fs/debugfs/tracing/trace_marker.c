/* `trace_marker`: each write is one record. */
#include "tracing.h"
#include <kernel/slab.h>
#include <trace/marker.h>

#define MARKER_ON_STACK 256

static __noinline long refuse_marker(const struct file *file, const char *bytes, size_t length)
{
	struct trace_error error = { .cause = "Tracing is off; see tracing_on" };
	bool allowed = trace_has_option(file->private, TRACE_OPTION_MARKERS);

	if (!allowed)
		error.cause = "Markers are off; see options/markers";
	else if (trace_is_recording(file->private))
		error.cause = "The buffer is full, paused, changing or outside tracing_cpumask";
	return debugfs_refuse(file, allowed ? -EBADF : -EINVAL,
			      (struct trace_span){ bytes, bytes + length }, &error);
}

/* Records show this function's name, and tools look for it. */
static long tracing_mark_write(struct file *file, struct io *io, s64 *pos);

/* The text is copied first: a fault may sleep, which a writer inside the ring must not. */
static __always_inline long write_through(char *bytes, size_t length, const struct file *file,
					  struct io *io)
{
	long result = io_copy_in(io, bytes, length);
	struct trace_instance *instance = file->private;

	if (unlikely(result))
		return result;
	/* A plain read, which is one instruction less; either value of a changing bit will do. */
	if (unlikely(!(instance->options & 1u << TRACE_OPTION_MARKERS)))
		return refuse_marker(file, bytes, length);
	result = trace_marker_write(instance, (uintptr_t)tracing_mark_write, bytes, length);
	return unlikely(result == -EBADF) ? refuse_marker(file, bytes, length) : result;
}

static __noinline long write_long_marker(const struct file *file, struct io *io)
{
	size_t length = min_t(size_t, io->size, TRACE_MARKER_MAX);
	char *bytes = kmalloc(length);
	long result = bytes ? write_through(bytes, length, file, io) : -ENOMEM;

	kfree(bytes);
	return result;
}

static long tracing_mark_write(struct file *file, struct io *io, s64 *pos __maybe_unused)
{
	char bytes[MARKER_ON_STACK];

	if (unlikely(io->size > sizeof(bytes)))
		return write_long_marker(file, io);
	return write_through(bytes, io->size, file, io);
}

int tracefs_open_for_writing(struct file *file)
{
	int err = file_writable(file) ? debugfs_lock_and_pin(file) : -EACCES;

	if (!err)
		trace_port_unlock();
	file->private = debugfs_entry_of(file)->instance;
	return err;
}

const struct file_ops trace_marker_ops = {
	.open = tracefs_open_for_writing,
	.release = debugfs_control_release,
	.write = tracing_mark_write,
};
