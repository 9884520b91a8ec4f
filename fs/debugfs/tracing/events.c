/* events/, and the files that choose events and tasks. */
#include "tracing.h"
#include <trace/enable.h>
#include <trace/pids.h>

bool tracefs_can_be_enabled(const struct debugfs_entry *entry)
{
	const struct trace_event *event = entry->event ?: trace_first_in_system(entry->system);

	return event && !(event->flags & TRACE_EVENT_INTERNAL);
}

static void event_enable_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	const struct trace_binding *binding = debugfs_binding_of(entry);

	trace_printf(text, "%d%s\n", READ_ONCE(binding->enabled), binding->holds ? "*" : "");
}

static int event_enable_store(const struct debugfs_entry *entry, struct trace_span command,
			      struct trace_error *error)
{
	bool on;
	int err = trace_parse_switch(command, &on, error);

	return err ? err : trace_enable_event(debugfs_binding_of(entry), on);
}

static void format_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	trace_event_show_format(text, entry->event);
}

static void id_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	trace_printf(text, "%u\n", entry->event->id);
}

const struct debugfs_node tracefs_event[] = {
	{ "enable", .show = event_enable_show, .store = event_enable_store,
	  .exists = tracefs_can_be_enabled },
	{ "format", .show = format_show },
	{ "id", .show = id_show },
	{ 0 },
};

static void events_list(const struct debugfs_entry *directory, struct debugfs_visit *visit)
{
	static const struct debugfs_node event_node = { .children = tracefs_event };
	const char *sought = debugfs_sought(visit);
	struct debugfs_entry child = *directory;

	child.node = &event_node;
	child.event = sought ? trace_event_named(directory->system, sought)
			     : trace_first_in_system(directory->system);
	while (child.event && debugfs_offer(visit, sought ?: child.event->name, &child))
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

const struct debugfs_node tracefs_system[] = {
	{ "enable", .show = system_enable_show, .store = system_enable_store,
	  .exists = tracefs_can_be_enabled },
	{ 0 },
};

void systems_list(const struct debugfs_entry *directory, struct debugfs_visit *visit)
{
	static const struct debugfs_node system_node = { .children = tracefs_system,
							 .list = events_list };
	const char *sought = debugfs_sought(visit);
	struct trace_event *event = sought ? trace_first_in_system(sought) : trace_events;
	struct debugfs_entry child = *directory;

	child.node = &system_node;
	for (; event; event = trace_next_system(event)) {
		child.system = event->system;
		if (!debugfs_offer(visit, sought ?: child.system, &child))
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
