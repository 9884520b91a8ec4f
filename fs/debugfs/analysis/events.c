/* The `filter`, `trigger` and `hist` files under events/. */
#include <kernel/debugfs.h>
#include <trace/hist.h>

static void filter_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	trace_filter_show(text, debugfs_binding_of(entry));
}

static int filter_store(const struct debugfs_entry *entry, struct trace_span command,
			struct trace_error *error)
{
	return trace_filter_set(debugfs_binding_of(entry), command, error);
}

static bool takes_triggers(const struct debugfs_entry *entry)
{
	return !(entry->event->flags & TRACE_EVENT_NO_TRIGGERS);
}

static void trigger_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	trace_trigger_show(text, debugfs_binding_of(entry));
}

static int trigger_store(const struct debugfs_entry *entry, struct trace_span command,
			 struct trace_error *error)
{
	return trace_trigger_write(debugfs_binding_of(entry), command, error);
}

static void trigger_truncate(const struct debugfs_entry *entry)
{
	trace_trigger_truncate(debugfs_binding_of(entry));
}

static int hist_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	return trace_hist_show(text, debugfs_binding_of(entry));
}

static void system_filter_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	trace_system_filter_show(text, entry->instance, entry->system);
}

static int system_filter_store(const struct debugfs_entry *entry, struct trace_span command,
			       struct trace_error *error)
{
	return trace_system_filter_set(entry->instance, entry->system, command, error);
}

DEBUGFS_ADD(tracefs_system, "filter", .show = system_filter_show, .store = system_filter_store,
	    .exists = tracefs_can_be_enabled);
DEBUGFS_ADD(tracefs_event, "filter", .show = filter_show, .store = filter_store,
	    .exists = tracefs_can_be_enabled);
DEBUGFS_ADD(tracefs_event, "hist", .try_show = hist_show, .exists = takes_triggers);
DEBUGFS_ADD(tracefs_event, "trigger", .show = trigger_show, .store = trigger_store,
	    .truncate = trigger_truncate, .exists = takes_triggers);

static const char help[] =
	"\n"
	"  events/<system>/\n"
	"    filter\t\t- Sets the filter of each of its events that has the fields\n"
	"  events/<system>/<event>/\n"
	"    filter\t\t- A condition, such as: len > 128 && name ~ \"l*\"; 0 removes it\n"
	"    trigger\t\t- What else to do when the event fires, even if it is disabled:\n"
	"\t\t\t  [!]<trigger>[:count][ if <filter>], where <trigger> is traceon,\n"
	"\t\t\t  traceoff, snapshot, stacktrace, enable_event:<system>:<event>,\n"
	"\t\t\t  disable_event:<system>:<event>, enable_hist:<system>:<event> or\n"
	"\t\t\t  disable_hist:<system>:<event>\n";

TABLE_ENTRY(tracefs_help) = { help, trace_hist_help };
