/* `tracing_max_latency`. */
#include "../tracing/tracing.h"
#include <kernel/time.h>

static void max_latency_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	trace_printf(text, "%lu\n", trace_load(entry->instance->max_latency_ns) / NSEC_PER_USEC);
}

static int max_latency_store(const struct debugfs_entry *entry, struct trace_span command,
			     struct trace_error *error)
{
	uint64_t us;
	int err = trace_parse_number(command, 10, &us, error);

	if (!err && us > UINT64_MAX / NSEC_PER_USEC)
		err = trace_fail(error, ERANGE, NULL, "The number is too large");
	if (!err)
		trace_store(entry->instance->max_latency_ns, us * NSEC_PER_USEC);
	return err;
}

DEBUGFS_ADD(tracefs_root, "tracing_max_latency", .show = max_latency_show,
	    .store = max_latency_store);

static const char help[] =
	"\n"
	"The worst case, for the tracers irqsoff, wakeup and wakeup_rt:\n"
	"  tracing_max_latency\t- Its microseconds; write 0 to start again\n"
	"  tracing_thresh\t- If not 0, keep the latest of so many microseconds or more instead\n"
	"  options/function-trace\t- Record the calls in between\n"
	"  options/latency-format\t- Times from the start, and a mark at each gap; for any trace\n";

TABLE_ENTRY(tracefs_help) = { help, NULL };
