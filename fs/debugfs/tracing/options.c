/* `trace_options` and options/. */
#include "tracing.h"

void trace_options_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	for (int option = 0; trace_option_names[option]; option++)
		trace_printf(text, "%s%s\n", trace_has_option(entry->instance, option) ? "" : "no",
			     trace_option_names[option]);
}

int trace_options_store(const struct debugfs_entry *entry, struct trace_span command,
			struct trace_error *error)
{
	struct trace_span name = trace_trim(command);
	bool on = !trace_take(&name, "no");

	for (int option = 0; trace_option_names[option]; option++) {
		if (trace_span_is(name, trace_option_names[option])) {
			trace_set_option(entry->instance, option, on);
			return 0;
		}
	}
	return trace_refuse(error, name.at, "No such option; see trace_options");
}

static void option_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	trace_printf(text, "%d\n", trace_has_option(entry->instance, entry->index));
}

static int option_store(const struct debugfs_entry *entry, struct trace_span command,
			struct trace_error *error)
{
	bool on;
	int err = trace_parse_switch(command, &on, error);

	if (!err)
		trace_set_option(entry->instance, entry->index, on);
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
