/* The function tracers' other files. */
#include "../tracing/tracing.h"
#include <kernel/smp.h>
#include <kernel/time.h>
#include <trace/function_tracers.h>
#include <trace/pids.h>

enum {
	ALL,
	WITH_ADDRESSES,
	ENABLED
};

static void functions_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	ftrace_for_each(function, table) {
		unsigned count = 0;

		for (u32 clients = function->clients; clients; clients &= clients - 1)
			count++;
		if (entry->index == ENABLED && !count)
			continue;
		if (entry->index == WITH_ADDRESSES)
			trace_printf(text, "%016lx ", function->entry);
		ftrace_show_function(text, table, function);
		trace_printf(text, entry->index == ENABLED ? " (%u)\n" : "\n", count);
	}
}

#define TOP .exists = tracefs_is_top

DEBUGFS_ADD(tracefs_root, "available_filter_functions", ALL, .show = functions_show, TOP);
DEBUGFS_ADD(tracefs_root, "available_filter_functions_addrs", WITH_ADDRESSES,
	    .show = functions_show, TOP);
DEBUGFS_ADD(tracefs_root, "enabled_functions", ENABLED, .show = functions_show, TOP);

static void function_pids_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	if (entry->instance->pids[entry->index])
		trace_pids_show(text, entry->instance, entry->index);
	else
		trace_puts(text, "no pid\n");
}

#define PIDS_FILE .show = function_pids_show, .store = pids_store, .truncate = pids_truncate

DEBUGFS_ADD(tracefs_root, "set_ftrace_pid", TRACE_PIDS_FUNCTION_ONLY, PIDS_FILE);
DEBUGFS_ADD(tracefs_root, "set_ftrace_notrace_pid", TRACE_PIDS_FUNCTION_NEVER, PIDS_FILE);

static const struct number {
	uint64_t *value;
	uint64_t unit;
} numbers[] = {
	{ &ftrace_settings.max_depth, 1 },
	{ &ftrace_settings.threshold_ns, NSEC_PER_USEC },
	{ &ftrace_stack_max, 1 },
};

static void number_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	const struct number *number = &numbers[entry->index];

	trace_printf(text, "%lu\n", READ_ONCE(*number->value) / number->unit);
}

static int number_store(const struct debugfs_entry *entry, struct trace_span command,
			struct trace_error *error)
{
	const struct number *number = &numbers[entry->index];
	uint64_t value;
	int err = trace_parse_number(command, 10, &value, error);

	if (!err && value > UINT64_MAX / number->unit)
		err = trace_fail(error, ERANGE, NULL, "The number is too large");
	if (!err) {
		WRITE_ONCE(*number->value, value * number->unit);
		ftrace_settings_changed();
	}
	return err;
}

#define NUMBER .show = number_show, .store = number_store, TOP

DEBUGFS_ADD(tracefs_root, "max_graph_depth", 0, NUMBER);
DEBUGFS_ADD(tracefs_root, "tracing_thresh", 1, NUMBER);
DEBUGFS_ADD(tracefs_root, "stack_max_size", 2, NUMBER);

static void stack_show(const struct debugfs_entry *entry __maybe_unused, struct trace_text *text)
{
	ftrace_stack_show(text);
}

DEBUGFS_ADD(tracefs_root, "stack_trace", .show = stack_show, TOP);

static void profile_show(const struct debugfs_entry *entry __maybe_unused, struct trace_text *text)
{
	trace_printf(text, "%d\n", ftrace_profile_is_on());
}

static int profile_store(const struct debugfs_entry *entry __maybe_unused,
			 struct trace_span command, struct trace_error *error)
{
	bool on;

	return trace_parse_switch(command, &on, error) ?: ftrace_profile_set(on);
}

DEBUGFS_ADD(tracefs_root, "function_profile_enabled", .show = profile_show, .store = profile_store,
	    TOP);

static int stat_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	return ftrace_profile_show(text, entry->cpu);
}

static void stats_list(const struct debugfs_entry *directory, struct debugfs_visit *visit)
{
	static const struct debugfs_node stat_node = { .try_show = stat_show };

	debugfs_offer_cpus(directory, visit, "function", &stat_node);
}

DEBUGFS_ADD(tracefs_root, "trace_stat", .list = stats_list, TOP);

static const char help[] =
	"\n"
	"Functions, for the tracers function and function_graph:\n"
	"  available_filter_functions\t- Those that can be traced\n"
	"  enabled_functions\t- Those that are, each with the number of its users\n"
	"  set_ftrace_filter\t- Trace only these; >> adds, and ! removes\n"
	"\t\t\t  accepts: a name, the number of its line, or a glob-matching-pattern\n"
	"\t\t\t  [<glob>]:mod:[!]<module> chooses by module\n"
	"\t\t\t  [!]<glob>:<command>[:count] acts at each call, where <command> is\n"
	"\t\t\t  traceon, traceoff, stacktrace, snapshot,\n"
	"\t\t\t  enable_event:<system>:<event> or disable_event:<system>:<event>\n"
	"  set_ftrace_notrace\t- Never trace these\n"
	"  set_ftrace_pid\t- Trace only these tasks; set_ftrace_notrace_pid, never these\n"
	"  set_graph_function\t- Show only what is inside these; set_graph_notrace, nothing of these\n"
	"  max_graph_depth\t- Show only so many levels; 0 shows all\n"
	"  tracing_thresh\t- Show only calls of so many microseconds or more\n"
	"  function_profile_enabled\t- 1 counts and times calls, in trace_stat/\n"
	"  stack_trace\t\t- The deepest stack, once /proc/sys/kernel/stack_tracer_enabled is 1\n"
	"  stack_max_size\t- Its size; write 0 to start again\n"
	"  stack_trace_filter\t- The functions at which it is measured\n";

TABLE_ENTRY(tracefs_help) = { help, NULL };
