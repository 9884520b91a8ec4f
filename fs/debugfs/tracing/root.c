/* The top of the tracing directory, and of each instance. */
#include "tracing.h"
#include <trace/names.h>
#include <trace/tracer.h>

static void tracing_on_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	trace_printf(text, "%d\n", trace_is_recording(entry->instance));
}

static int tracing_on_store(const struct debugfs_entry *entry, struct trace_span command,
			    struct trace_error *error)
{
	uint64_t value;
	int err = trace_parse_number(command, 10, &value, error);

	if (err)
		return err;
	trace_set_recording(entry->instance, value);
	if (!value)
		trace_port_wait_for_probes();
	return 0;
}

static void tracer_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	trace_printf(text, "%s\n", entry->instance->tracer->name);
}

static int tracer_store(const struct debugfs_entry *entry, struct trace_span command,
			struct trace_error *error)
{
	const struct trace_tracer *tracer = trace_tracer_find(trace_trim(command));

	if (!tracer)
		return trace_refuse(error, NULL, "No such tracer; see available_tracers");
	return trace_set_tracer(entry->instance, tracer);
}

static void tracers_show(const struct debugfs_entry *entry __maybe_unused, struct trace_text *text)
{
	trace_for_each(tracer, trace_nop_tracer.next)
		trace_printf(text, "%s ", tracer->name);
	trace_printf(text, "%s\n", trace_nop_tracer.name);
}

static void cmdlines_show(const struct debugfs_entry *entry __maybe_unused, struct trace_text *text)
{
	trace_names_show(text);
}

static void error_log_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	trace_error_log_show(text, &entry->instance->errors);
}

static void error_log_truncate(const struct debugfs_entry *entry)
{
	trace_error_log_clear(&entry->instance->errors);
}

/* Opening with O_TRUNC has cleared the log, so the newline of `echo >` is ignored. */
static int error_log_store(const struct debugfs_entry *entry __maybe_unused,
			   struct trace_span command __maybe_unused,
			   struct trace_error *error __maybe_unused)
{
	return 0;
}

bool tracefs_is_top(const struct debugfs_entry *entry)
{
	return entry->instance == trace_instances;
}

/* clang-format off */
const struct debugfs_node tracefs_root[] = {
	{ "README", .show = readme_show, .exists = tracefs_is_top },
	{ "available_events", .show = available_events_show, .exists = tracefs_is_top },
	{ "available_tracers", .show = tracers_show },
	{ "buffer_percent", .show = percent_show, .store = percent_store },
	{ "buffer_size_kb", .show = buffer_size_show, .store = buffer_size_store },
	{ "buffer_subbuf_size_kb", .show = page_size_show, .store = page_size_store },
	{ "buffer_total_size_kb", .show = buffer_total_show },
	{ "current_tracer", .show = tracer_show, .store = tracer_store },
	{ "error_log", .show = error_log_show, .store = error_log_store,
	  .truncate = error_log_truncate },
	{ "events", .children = events_files, .list = systems_list },
	{ "instances", .list = instances_list, .mkdir = tracefs_create_dir, .rmdir = instances_rmdir,
	  .exists = tracefs_is_top },
	{ "options", .list = options_list },
	{ "per_cpu", .list = per_cpu_list },
	{ "saved_cmdlines", .show = cmdlines_show, .exists = tracefs_is_top },
	{ "set_event", .show = set_event_show, .store = set_event_store,
	  .truncate = set_event_truncate },
	{ "set_event_notrace_pid", TRACE_PIDS_NEVER, .show = pids_show, .store = pids_store,
	  .truncate = pids_truncate },
	{ "set_event_pid", TRACE_PIDS_ONLY, .show = pids_show, .store = pids_store,
	  .truncate = pids_truncate },
	{ "snapshot", TRACE_READ_SNAPSHOT, .ops = &snapshot_ops, .store = snapshot_store },
	{ "trace", TRACE_READ_LIVE, .ops = &trace_ops },
	{ "trace_clock", .show = clock_show, .store = clock_store },
	{ "trace_marker", .ops = &trace_marker_ops },
	{ "trace_options", .show = trace_options_show, .store = trace_options_store },
	{ "trace_pipe", .ops = &trace_pipe_ops },
	{ "tracing_cpumask", .show = cpumask_show, .store = cpumask_store },
	{ "tracing_on", .show = tracing_on_show, .store = tracing_on_store },
	{ 0 },
};
/* clang-format on */
