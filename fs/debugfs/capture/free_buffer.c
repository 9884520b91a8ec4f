/* `free_buffer`: a tool holds it open, so that the buffers shrink however the tool ends. */
#include "capture.h"
#include <kernel/init.h>

static enum trace_option disable_on_free;

static long ignore_write(struct file *file __maybe_unused, struct io *io, s64 *pos __maybe_unused)
{
	return (long)io->size;
}

/* Without memory for the smallest buffers, the present ones stay: a close cannot fail. */
static void free_on_release(struct file *file)
{
	struct trace_instance *instance = debugfs_entry_of(file)->instance;

	trace_port_lock();
	if (trace_has_option(instance, disable_on_free)) {
		trace_set_recording(instance, false);
		trace_port_wait_for_probes();
	}
	trace_resize(instance, TRACE_ALL_CPUS, 1);
	debugfs_unpin(file);
	trace_port_unlock();
}

const struct file_ops free_buffer_ops = {
	.open = tracefs_open_for_writing,
	.release = free_on_release,
	.write = ignore_write,
};

DEBUGFS_ADD(tracefs_root, "free_buffer", .ops = &free_buffer_ops);

static int free_buffer_init(void)
{
	trace_port_lock();
	disable_on_free = trace_option_add("disable_on_free", false);
	trace_port_unlock();
	return 0;
}
initcall(free_buffer_init);

TABLE_ENTRY(tracefs_help) = {
	"\n  free_buffer\t\t- Closing it shrinks the buffers; with disable_on_free, tracing stops\n",
	NULL
};
