/* `dynamic_events`, and `synthetic_events`, which has one kind of them. */
#include "../tracing/tracing.h"
#include <kernel/init.h>
#include <kernel/string.h>
#include <kernel/task.h>
#include <trace/synth.h>

static void dynamic_show(const struct debugfs_entry *entry __maybe_unused, struct trace_text *text)
{
	trace_dynamic_show(text);
}

/* A probe can read any memory, so the right to write this file is not enough to define one. */
static int run_unprivileged(struct trace_span line, struct trace_error *error)
{
	if (*line.at != 's' && *line.at != '-')
		return trace_fail(error, EPERM, NULL, "Only root defines probes");
	return trace_dynamic_run(&trace_synth_kind, line, error);
}

static int dynamic_store(const struct debugfs_entry *entry __maybe_unused,
			 struct trace_span command, struct trace_error *error)
{
	if (!capable(CAP_SYS_ADMIN))
		return trace_dynamic_request(command, run_unprivileged, error);
	return trace_dynamic_write(command, error);
}

static int dynamic_truncate(const struct debugfs_entry *entry __maybe_unused,
			    struct trace_error *error)
{
	return trace_dynamic_remove_all(capable(CAP_SYS_ADMIN) ? NULL : &trace_synth_kind, error);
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

/* Unlike a look-up, this also finds the files that appear only once the event exists. */
static bool has_file(const struct debugfs_node *directory, const char *name)
{
	for (const struct debugfs_node *node = directory; node->name; node++) {
		if (!strcmp(node->name, name))
			return true;
	}
	table_for_each(added, added_debugfs_node) {
		if (added->directory == directory && !strcmp(added->node.name, name))
			return true;
	}
	return false;
}

/* An event's directory is its id, its format, and its settings in each instance. */
__linux_name int eventfs_create_dir(const char *name, struct trace_event *event,
				    struct trace_error *error)
{
	if (has_file(tracefs_system, name) || has_file(events_files, event->system))
		return trace_refuse(error, NULL, "A file under events/ has this name");
	return trace_dynamic_make(event, error);
}

static int synthetic_init(void)
{
	trace_dynamic_maker = eventfs_create_dir;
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
