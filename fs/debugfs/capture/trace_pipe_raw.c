/* `trace_pipe_raw`: one CPU's records as whole pages in Linux's layout, consumed by reading. */
#include "../tracing/tracing.h"
#include <kernel/slab.h>
#include <kernel/string.h>
#include <trace/ring_span.h>

/*
 * As on Linux, `read` waits for any record, and `poll` for the share that buffer_percent names.
 * `splice` waits for that share too, and takes only pages that writers have left.
 */
struct raw_pipe {
	struct tracing_watch any, enough, pages;
	struct trace_instance *instance; /* immutable */
	struct trace_buffer *buffer;	 /* immutable */

	/* The trace lock. A page that is being handed out in pieces, or NULL. */
	char *page;
	size_t start, end;
};

static bool is_filled(const struct raw_pipe *pipe, unsigned percent)
{
	const struct ring *ring = trace_ring(pipe->buffer);

	return READ_ONCE(pipe->page) ||
	       (ring_has_records(ring) && ring_percent_full(ring) >= percent);
}

static bool has_any(const struct tracing_watch *watch)
{
	return is_filled(container_of(watch, struct raw_pipe, any), 0);
}

static bool has_enough(const struct tracing_watch *watch)
{
	const struct raw_pipe *pipe = container_of(watch, struct raw_pipe, enough);

	return is_filled(pipe, READ_ONCE(pipe->instance->wake_percent));
}

static bool has_pages(const struct tracing_watch *watch)
{
	const struct raw_pipe *pipe = container_of(watch, struct raw_pipe, pages);

	return ring_has_finished_page(trace_ring(pipe->buffer)) && has_enough(&pipe->enough);
}

static int raw_open(struct file *file)
{
	const struct debugfs_entry *entry = debugfs_entry_of(file);
	struct raw_pipe *pipe;
	int err;

	if (file_writable(file))
		return -EACCES;
	pipe = kzalloc(sizeof(*pipe));
	err = pipe ? debugfs_lock_and_pin(file) : -ENOMEM;
	if (err) {
		kfree(pipe);
		return err;
	}
	trace_port_unlock();
	pipe->instance = entry->instance;
	pipe->buffer = &entry->instance->buffers[entry->cpu];
	tracing_watch_start(&pipe->any, has_any);
	tracing_watch_start(&pipe->enough, has_enough);
	tracing_watch_start(&pipe->pages, has_pages);
	file->private = pipe;
	return 0;
}

static void raw_release(struct file *file)
{
	struct raw_pipe *pipe = file->private;

	tracing_watch_stop(&pipe->any);
	tracing_watch_stop(&pipe->enough);
	tracing_watch_stop(&pipe->pages);
	debugfs_control_release(file);
	kfree(pipe->page);
	kfree(pipe);
}

static __noinline long copy_parts(struct io *io, const struct ring_span *span, size_t page_size)
{
	size_t rest = page_size - sizeof(span->header) - span->length;
	size_t count_size = span->lost ? sizeof(span->lost) : 0;

	if (io_copy_out(io, &span->header, sizeof(span->header)) ||
	    io_copy_out(io, span->data, span->length) ||
	    (count_size && io_copy_out(io, &span->lost, count_size)) ||
	    io_clear(io, rest - count_size))
		return -EFAULT;
	return (long)page_size;
}

/* The usual case: the records go straight from the ring to the program. */
static __always_inline long copy_whole_page(struct io *io, const struct ring_span *span,
					    size_t page_size)
{
	if (!span->page)
		return copy_parts(io, span, page_size);
	return io_copy_out(io, span->page, page_size) ? -EFAULT : (long)page_size;
}

static __noinline long keep_page(struct raw_pipe *pipe, const struct ring_span *span,
				 size_t page_size)
{
	char *page = kmalloc(page_size);
	struct io io = io_on_kernel(page, page_size);

	if (!page)
		return -ENOMEM;
	copy_whole_page(&io, span, page_size);
	pipe->start = 0;
	pipe->end = page_size;
	WRITE_ONCE(pipe->page, page);
	return 0;
}

static long copy_piece(struct raw_pipe *pipe, struct io *io)
{
	size_t count = min(io->size, pipe->end - pipe->start);

	if (io_copy_out(io, pipe->page + pipe->start, count))
		return -EFAULT;
	pipe->start += count;
	if (pipe->start == pipe->end) {
		kfree(pipe->page);
		WRITE_ONCE(pipe->page, NULL);
	}
	return (long)count;
}

/* Records are consumed only once they are copied, so a bad pointer loses none. */
static long read_available(struct raw_pipe *pipe, struct io *io)
{
	struct ring *ring = trace_ring(pipe->buffer);
	struct ring_span span;
	long result = 0;

	if (!pipe->page && ring_peek_span(ring, &span)) {
		result = io->size >= ring->page_size ? copy_whole_page(io, &span, ring->page_size)
						     : keep_page(pipe, &span, ring->page_size);
		if (result >= 0)
			ring_consume_span(ring, &span);
	}
	return pipe->page ? copy_piece(pipe, io) : result;
}

static long raw_read(struct file *file, struct io *io, s64 *pos)
{
	struct raw_pipe *pipe = file->private;
	long result = 0;

	(void)pos;
	while (io->size && !result) {
		trace_port_lock();
		result = read_available(pipe, io);
		trace_port_unlock();
		if (!result)
			result = tracing_watch_wait(&pipe->any, file);
	}
	return result;
}

static size_t raw_splice_unit(struct file *file)
{
	const struct raw_pipe *pipe = file->private;

	return READ_ONCE(pipe->instance->page_size);
}

static long take_finished_pages(struct raw_pipe *pipe, struct io *io)
{
	struct ring *ring = trace_ring(pipe->buffer);
	struct ring_span span;
	long total = 0;

	if (pipe->page || io->size < ring->page_size)
		return -EINVAL;
	while (io->size >= ring->page_size && ring_peek_span(ring, &span) && span.finished) {
		total += copy_whole_page(io, &span, ring->page_size); /* to kernel memory */
		ring_consume_span(ring, &span);
	}
	return total;
}

static long raw_splice_read(struct file *file, struct io *io, bool may_block)
{
	struct raw_pipe *pipe = file->private;
	long result;

	do {
		trace_port_lock();
		result = take_finished_pages(pipe, io);
		trace_port_unlock();
		if (!result)
			result = may_block ? tracing_watch_wait(&pipe->pages, file) : -EAGAIN;
	} while (!result);
	return result;
}

static unsigned raw_poll(struct file *file, struct poll_table *table)
{
	struct raw_pipe *pipe = file->private;

	return tracing_watch_poll(&pipe->enough, table);
}

static const struct file_ops trace_pipe_raw_ops = {
	.open = raw_open,
	.release = raw_release,
	.read = raw_read,
	.poll = raw_poll,
	.splice_unit = raw_splice_unit,
	.splice_read = raw_splice_read,
};

DEBUGFS_ADD(tracefs_cpu, "trace_pipe_raw", .ops = &trace_pipe_raw_ops);

TABLE_ENTRY(tracefs_help) = {
	"\n  per_cpu/cpuN/trace_pipe_raw - Binary pages, consumed as they are read\n", NULL
};
