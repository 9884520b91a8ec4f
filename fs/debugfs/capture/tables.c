/* The tables with which a tool decodes binary pages, beside `saved_cmdlines`. */
#include <kernel/debugfs.h>
#include <trace/legend.h>
#include <trace/names.h>

static void size_show(const struct debugfs_entry *entry __maybe_unused, struct trace_text *text)
{
	trace_printf(text, "%zu\n", trace_names.count);
}

/* As on Linux, the table has room for at least the number asked for. Here it has every pid's. */
static int size_store(const struct debugfs_entry *entry __maybe_unused, struct trace_span command,
		      struct trace_error *error)
{
	uint64_t count;
	int err = trace_parse_number(command, 10, &count, error);

	if (!err && (!count || count > trace_names.count))
		return trace_refuse(error, NULL,
				    "Expected at least 1, and at most the number of pids");
	return err;
}

static void tgids_show(const struct debugfs_entry *entry __maybe_unused, struct trace_text *text)
{
	for (size_t i = 0; i < trace_names.count; i++) {
		struct trace_name task = trace_names.entries[i];

		if (task.process)
			trace_printf(text, "%d %d\n", task.pid, task.process);
	}
}

static void formats_show(const struct debugfs_entry *entry __maybe_unused, struct trace_text *text)
{
	trace_show_printk_formats(text);
}

DEBUGFS_ADD(tracefs_root, "saved_cmdlines_size", .show = size_show, .store = size_store,
	    .exists = tracefs_is_top);
DEBUGFS_ADD(tracefs_root, "saved_tgids", .show = tgids_show, .exists = tracefs_is_top);
DEBUGFS_ADD(tracefs_root, "printk_formats", .show = formats_show, .exists = tracefs_is_top);

TABLE_ENTRY(tracefs_help) = { "\n  saved_tgids\t\t- The process of each pid\n"
			      "  saved_cmdlines_size\t- How many names there is room for\n",
			      NULL };
