/* `synthetic_events` and `dynamic_events`; the node's index says which. */
#include <kernel/debugfs.h>
#include <trace/synth.h>

static void synthetic_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	trace_synth_show(text, entry->index);
}

static int synthetic_store(const struct debugfs_entry *entry, struct trace_span command,
			   struct trace_error *error)
{
	return trace_synth_write(entry->index, command, error);
}

static int synthetic_truncate(const struct debugfs_entry *entry, struct trace_error *error)
{
	(void)entry;
	return trace_synth_remove_all(error);
}

#define SYNTHETIC_FILE                                                                        \
	.show = synthetic_show, .store = synthetic_store, .try_truncate = synthetic_truncate, \
	.exists = tracefs_is_top

DEBUGFS_ADD(tracefs_root, "dynamic_events", TRACE_DYNAMIC_EVENTS, SYNTHETIC_FILE);
DEBUGFS_ADD(tracefs_root, "synthetic_events", TRACE_SYNTHETIC_EVENTS, SYNTHETIC_FILE);

static const char help[] =
	"\n"
	"  synthetic_events\t- Events that histograms fire. Write NAME TYPE FIELD; ... or !NAME:\n"
	"\t\t\t  echo 'slow u64 delay; char name[]; long[] stack' >> synthetic_events\n"
	"  dynamic_events\t- The same, as s:[synthetic/]NAME TYPE FIELD; ... or -:NAME\n";

TABLE_ENTRY(tracefs_help) = { help, NULL };
