/* `synthetic_events` and `dynamic_events`; the node's index says which. */
#include "tracing.h"

void synthetic_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	trace_synth_show(text, entry->index);
}

int synthetic_store(const struct debugfs_entry *entry, struct trace_span command,
		    struct trace_error *error)
{
	return trace_synth_write(entry->index, command, error);
}

int synthetic_truncate(const struct debugfs_entry *entry, struct trace_error *error)
{
	(void)entry;
	return trace_synth_remove_all(error);
}
