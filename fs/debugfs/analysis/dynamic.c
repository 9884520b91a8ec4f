/* `dynamic_events`, and `synthetic_events`, which has one kind of them. */
#include <kernel/debugfs.h>
#include <kernel/init.h>
#include <trace/synth.h>

static void dynamic_show(const struct debugfs_entry *entry __maybe_unused, struct trace_text *text)
{
	trace_dynamic_show(text);
}

static int dynamic_store(const struct debugfs_entry *entry __maybe_unused,
			 struct trace_span command, struct trace_error *error)
{
	return trace_dynamic_write(command, error);
}

static int dynamic_truncate(const struct debugfs_entry *entry __maybe_unused,
			    struct trace_error *error)
{
	return trace_dynamic_remove_all(NULL, error);
}

DEBUGFS_ADD(tracefs_root, "dynamic_events", .show = dynamic_show, .store = dynamic_store,
	    .try_truncate = dynamic_truncate, .exists = tracefs_is_top);

static void synthetic_show(const struct debugfs_entry *entry __maybe_unused,
			   struct trace_text *text)
{
	trace_synth_show(text);
}

static int synthetic_store(const struct debugfs_entry *entry __maybe_unused,
			   struct trace_span command, struct trace_error *error)
{
	return trace_synth_write(command, error);
}

static int synthetic_truncate(const struct debugfs_entry *entry __maybe_unused,
			      struct trace_error *error)
{
	return trace_dynamic_remove_all(&trace_synth_kind, error);
}

DEBUGFS_ADD(tracefs_root, "synthetic_events", .show = synthetic_show, .store = synthetic_store,
	    .try_truncate = synthetic_truncate, .exists = tracefs_is_top);

static int synthetic_init(void)
{
	trace_dynamic_register(&trace_synth_kind);
	return 0;
}
initcall(synthetic_init);

static const char help[] =
	"\n"
	"  synthetic_events\t- Events that histograms fire. Write NAME TYPE FIELD; ... or !NAME:\n"
	"\t\t\t  echo 'slow u64 delay; char name[]; long[] stack' >> synthetic_events\n"
	"  dynamic_events\t- The same, as s:[synthetic/]NAME TYPE FIELD; ... or -:NAME\n";

TABLE_ENTRY(tracefs_help) = { help, NULL };
