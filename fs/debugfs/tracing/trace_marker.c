/* `trace_marker`: each write is one record. */
#include "tracing.h"
#include <kernel/slab.h>
#include <kernel/tracing.h>
#include <trace/marker.h>

#define MARKER_ON_STACK 256

static __noinline long refuse_marker(const struct file *file, const char *bytes, size_t length)
{
	struct trace_error error = { .cause = "Tracing is off; see tracing_on" };

	if (trace_is_recording(debugfs_entry_of(file)->instance))
		error.cause = "The buffer is full, paused, changing or outside tracing_cpumask";
	return debugfs_refuse(file, -EBADF, (struct trace_span){ bytes, bytes + length }, &error);
}

/* Records show this function's name, and tools look for it. */
static long tracing_mark_write(struct file *file, struct io *io, s64 *pos);

/* The text is copied first: a fault may sleep, which a writer inside the ring must not. */
static __always_inline long write_through(char *bytes, size_t length, const struct file *file,
					  struct io *io)
{
	long result = io_copy_in(io, bytes, length);

	if (likely(!result))
		result = trace_marker_write(debugfs_entry_of(file)->instance,
					    (uintptr_t)tracing_mark_write, bytes, length);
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

	if (unlikely(!trace_has_option(debugfs_entry_of(file)->instance, TRACE_OPTION_MARKERS)))
		return -EINVAL;
	if (unlikely(READ_ONCE(ring_follower)))
		hosttrace_keep_up(debugfs_entry_of(file)->instance);
	if (unlikely(io->size > sizeof(bytes)))
		return write_long_marker(file, io);
	return write_through(bytes, io->size, file, io);
}

static int marker_open(struct file *file)
{
	int err = file_writable(file) ? debugfs_lock_and_pin(file) : -EACCES;

	if (!err)
		trace_port_unlock();
	return err;
}

const struct file_ops trace_marker_ops = {
	.open = marker_open,
	.release = debugfs_control_release,
	.write = tracing_mark_write,
};
