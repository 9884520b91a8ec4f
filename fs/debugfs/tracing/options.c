/* `trace_options` and options/. */
#include "tracing.h"
#include <kernel/tracing.h>

/* There is one table of names, and so one record-cmd. */
static bool is_set(const struct debugfs_entry *entry, enum trace_option option)
{
	return trace_has_option(
		option == TRACE_OPTION_RECORD_CMD ? trace_instances : entry->instance, option);
}

static void set(const struct debugfs_entry *entry, enum trace_option option, bool on)
{
	bool names = option == TRACE_OPTION_RECORD_CMD, missed = names && !is_set(entry, option);

	trace_set_option(names ? trace_instances : entry->instance, option, on);
	if (missed && on)
		tracing_name_all_tasks();
}

void trace_options_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	for (int option = 0; trace_option_names[option]; option++)
		trace_printf(text, "%s%s\n", is_set(entry, option) ? "" : "no",
			     trace_option_names[option]);
}

int trace_options_store(const struct debugfs_entry *entry, struct trace_span command,
			struct trace_error *error)
{
	struct trace_span name = trace_trim(command);
	bool on = !trace_take(&name, "no");

	for (int option = 0; trace_option_names[option]; option++) {
		if (trace_span_is(name, trace_option_names[option])) {
			set(entry, option, on);
			return 0;
		}
	}
	return trace_refuse(error, name.at, "No such option; write one of trace_options at a time");
}

static void option_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	trace_printf(text, "%d\n", is_set(entry, entry->index));
}

static int option_store(const struct debugfs_entry *entry, struct trace_span command,
			struct trace_error *error)
{
	bool on;
	int err = trace_parse_switch(command, &on, error);

	if (!err)
		set(entry, entry->index, on);
	return err;
}

void options_list(const struct debugfs_entry *directory, struct debugfs_visit *visit)
{
	static const struct debugfs_node option_node = { .show = option_show,
							 .store = option_store };
	struct debugfs_entry child = *directory;

	child.node = &option_node;
	for (child.index = 0; trace_option_names[child.index]; child.index++) {
		if (!debugfs_offer(visit, trace_option_names[child.index], &child))
			break;
	}
}
