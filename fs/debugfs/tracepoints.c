/* /sys/kernel/debug/tracepoints: what can be probed by name, with its arguments. */
#include <kernel/debugfs.h>
#include <trace/image.h>

static void show_tracepoint(struct trace_text *text, const struct tracepoint *tracepoint)
{
	trace_printf(text, "%s %u ", tracepoint->name, tracepoint->argument_count);
	trace_put_until(text, tracepoint->prototype, ';');
	trace_putc(text, '\n');
}

static void tracepoints_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	(void)entry;
	trace_for_each(image, trace_images) {
		for (const struct tracepoint *each = image->sections.tracepoints;
		     each < image->sections.tracepoints_end; each++) {
			if (each->prototype && !image->hidden)
				show_tracepoint(text, each);
		}
	}
}

DEBUGFS_ADD(debugfs_root, "tracepoints", .show = tracepoints_show);
