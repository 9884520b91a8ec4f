/* Serving a reader's text at any read size. The caller holds file->lock. */
#include "tracing.h"

bool tracing_lines_refill(struct tracing_lines *lines, size_t wanted)
{
	size_t end = 0;

	trace_port_lock();
	while (end < min(wanted, TRACING_LINES_BATCH)) {
		struct trace_text line = trace_text_on(lines->bytes + end, TRACE_LINE_MAX);

		if (!trace_reader_next(&lines->reader, &line))
			break;
		end += line.length;
	}
	trace_port_unlock();
	WRITE_ONCE(lines->start, 0);
	WRITE_ONCE(lines->end, end);
	return end;
}

long tracing_lines_read(struct tracing_lines *lines, struct io *io)
{
	long total = 0;

	while (io->size && (lines->start < lines->end || tracing_lines_refill(lines, io->size))) {
		size_t count = min(io->size, lines->end - lines->start);

		if (io_copy_out(io, lines->bytes + lines->start, count))
			return total ? total : -EFAULT;
		WRITE_ONCE(lines->start, lines->start + count);
		total += (long)count;
	}
	return total;
}
