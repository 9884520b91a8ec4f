/* events/, and the files that choose events and tasks. */
#include "tracing.h"
#include <trace/enable.h>
#include <trace/hist.h>
#include <trace/pids.h>

static struct trace_binding *binding_of(const struct debugfs_entry *entry)
{
	return trace_binding_of(entry->instance, entry->event);
}

static bool can_be_enabled(const struct debugfs_entry *entry)
{
	return !(entry->event->flags & TRACE_EVENT_INTERNAL);
}

static void event_enable_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	const struct trace_binding *binding = binding_of(entry);

	trace_printf(text, "%d%s\n", READ_ONCE(binding->enabled), binding->holds ? "*" : "");
}

static int event_enable_store(const struct debugfs_entry *entry, struct trace_span command,
			      struct trace_error *error)
{
	bool on;
	int err = trace_parse_switch(command, &on, error);

	return err ? err : trace_enable_event(binding_of(entry), on);
}

static void format_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	trace_event_show_format(text, entry->event);
}

static void id_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	trace_printf(text, "%u\n", entry->event->id);
}

static void filter_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	trace_filter_show(text, binding_of(entry));
}

static int filter_store(const struct debugfs_entry *entry, struct trace_span command,
			struct trace_error *error)
{
	return trace_filter_set(binding_of(entry), command, error);
}

static bool takes_triggers(const struct debugfs_entry *entry)
{
	return !(entry->event->flags & TRACE_EVENT_NO_TRIGGERS);
}

static void trigger_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	trace_trigger_show(text, binding_of(entry));
}

static int trigger_store(const struct debugfs_entry *entry, struct trace_span command,
			 struct trace_error *error)
{
	return trace_trigger_write(binding_of(entry), command, error);
}

static void trigger_truncate(const struct debugfs_entry *entry)
{
	trace_trigger_truncate(binding_of(entry));
}

static int hist_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	return TRACE_WITH_HISTOGRAMS ? trace_hist_show(text, binding_of(entry)) : 0;
}

/* clang-format off */
static const struct debugfs_node event_files[] = {
	{ "enable", .show = event_enable_show, .store = event_enable_store,
	  .exists = can_be_enabled },
	{ "filter", .show = filter_show, .store = filter_store, .exists = can_be_enabled },
	{ "format", .show = format_show },
	{ "hist", .try_show = hist_show, .exists = takes_triggers },
	{ "id", .show = id_show },
	{ "trigger", .show = trigger_show, .store = trigger_store, .truncate = trigger_truncate,
	  .exists = takes_triggers },
	{ 0 },
};
/* clang-format on */

static void events_list(const struct debugfs_entry *directory, struct debugfs_visit *visit)
{
	static const struct debugfs_node event_node = { .children = event_files };
	struct debugfs_entry child = *directory;

	child.node = &event_node;
	child.event = trace_first_in_system(directory->system);
	while (child.event && debugfs_offer(visit, child.event->name, &child))
		child.event = trace_next_in_system(child.event);
}

/* The same two functions serve events/enable, where there is no system. */
static void system_enable_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	trace_printf(text, "%c\n", trace_system_state(entry->instance, entry->system));
}

static int system_enable_store(const struct debugfs_entry *entry, struct trace_span command,
			       struct trace_error *error)
{
	bool on;
	int err = trace_parse_switch(command, &on, error);

	return err ? err : trace_enable_system(entry->instance, entry->system, on);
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

static bool has_real_events(const struct debugfs_entry *entry)
{
	const struct trace_event *first = trace_first_in_system(entry->system);

	return first && !(first->flags & TRACE_EVENT_INTERNAL);
}

/* clang-format off */
static const struct debugfs_node system_files[] = {
	{ "enable", .show = system_enable_show, .store = system_enable_store,
	  .exists = has_real_events },
	{ "filter", .show = system_filter_show, .store = system_filter_store,
	  .exists = has_real_events },
	{ 0 },
};
/* clang-format on */

void systems_list(const struct debugfs_entry *directory, struct debugfs_visit *visit)
{
	static const struct debugfs_node system_node = { .children = system_files,
							 .list = events_list };
	struct debugfs_entry child = *directory;

	child.node = &system_node;
	for (struct trace_event *event = trace_events; event; event = trace_next_system(event)) {
		child.system = event->system;
		if (!debugfs_offer(visit, child.system, &child))
			break;
	}
}

static void header_page_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	trace_show_page_layout(text, entry->instance->page_size);
}

static void header_event_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	(void)entry;
	trace_show_record_layout(text);
}

const struct debugfs_node events_files[] = {
	{ "enable", .show = system_enable_show, .store = system_enable_store },
	{ "header_event", .show = header_event_show },
	{ "header_page", .show = header_page_show },
	{ 0 },
};

void available_events_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	(void)entry;
	trace_show_events(text, NULL);
}

void set_event_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	trace_show_events(text, entry->instance);
}

int set_event_store(const struct debugfs_entry *entry, struct trace_span command,
		    struct trace_error *error)
{
	return trace_enable_patterns(entry->instance, command, error);
}

void set_event_truncate(const struct debugfs_entry *entry)
{
	trace_enable_system(entry->instance, NULL, false);
}

void pids_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	trace_pids_show(text, entry->instance, entry->index);
}

int pids_store(const struct debugfs_entry *entry, struct trace_span command,
	       struct trace_error *error)
{
	return trace_pids_add(entry->instance, entry->index, command, error);
}

void pids_truncate(const struct debugfs_entry *entry)
{
	trace_pids_clear(entry->instance, entry->index);
}
