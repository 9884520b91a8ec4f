/* The rings' sizes, CPUs and clock, and per_cpu/. */
#include "tracing.h"
#include <kernel/smp.h>
#include <kernel/tracing.h>

#define CPUMASK_GROUP_BITS 32

void buffer_size_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	uint64_t kib = trace_size_kib(entry->instance, max(entry->cpu, 0));

	trace_for_each_cpu(cpu, entry->cpu) {
		if (trace_size_kib(entry->instance, cpu) != kib) {
			trace_puts(text, "X\n");
			return;
		}
	}
	trace_printf(text, "%lu\n", kib);
}

int buffer_size_store(const struct debugfs_entry *entry, struct trace_span command,
		      struct trace_error *error)
{
	uint64_t kib;
	int err = trace_parse_number(command, 10, &kib, error);

	if (err)
		return err;
	if (!kib)
		return trace_refuse(error, NULL, "A buffer takes at least 1 KiB");
	if (trace_resize(entry->instance, entry->cpu, kib))
		return trace_fail(error, ENOMEM, NULL,
				  "Not enough memory for a buffer of this size");
	return 0;
}

void buffer_total_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	uint64_t kib = 0;

	for_each_cpu(cpu)
		kib += trace_size_kib(entry->instance, cpu);
	trace_printf(text, "%lu\n", kib);
}

void page_size_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	trace_printf(text, "%lu\n", entry->instance->page_size / KiB);
}

int page_size_store(const struct debugfs_entry *entry, struct trace_span command,
		    struct trace_error *error)
{
	uint64_t kib;
	int err = trace_parse_number(command, 10, &kib, error);

	if (err)
		return err;
	err = trace_set_page_size(entry->instance, kib);
	return err == -EINVAL ? trace_refuse(error, NULL, "Expected 1 to 512") : err;
}

void percent_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	trace_printf(text, "%u\n", entry->instance->wake_percent);
}

int percent_store(const struct debugfs_entry *entry, struct trace_span command,
		  struct trace_error *error)
{
	uint64_t percent;

	if (trace_parse_number(command, 10, &percent, error) || percent > 100)
		return trace_refuse(error, NULL, "Expected 0 to 100");
	WRITE_ONCE(entry->instance->wake_percent, (unsigned)percent);
	return 0;
}

void cpumask_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	trace_printf(text, "%0*lx\n", (int)DIV_ROUND_UP(cpu_count, 4), trace_cpus(entry->instance));
}

/* Hexadecimal, in groups of 32 bits between commas. */
int cpumask_store(const struct debugfs_entry *entry, struct trace_span command,
		  struct trace_error *error)
{
	struct trace_span groups = trace_trim(command);
	uint64_t mask = 0;

	do {
		struct trace_span group = trace_take_item(&groups, ',');
		uint64_t bits;

		if (trace_parse_number(group, 16, &bits, error))
			return trace_refuse(error, error->at,
					    "Expected a mask in hexadecimal, without 0x");
		if (mask || bits >> CPUMASK_GROUP_BITS)
			return trace_fail(error, EOVERFLOW, NULL,
					  "The mask names a CPU that is not there");
		mask = bits;
	} while (!trace_span_empty(groups));
	/* As on Linux, the last group's spare bits are ignored, so ffffffff means every CPU. */
	trace_set_cpus(entry->instance, mask);
	return 0;
}

void clock_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	for (const struct trace_clock *const *clock = trace_clocks; *clock; clock++)
		trace_printf(text, *clock == entry->instance->clock ? "[%s]%c" : "%s%c",
			     (*clock)->name, clock[1] ? ' ' : '\n');
}

int clock_store(const struct debugfs_entry *entry, struct trace_span command,
		struct trace_error *error)
{
	for (const struct trace_clock *const *clock = trace_clocks; *clock; clock++) {
		if (trace_span_is(trace_trim(command), (*clock)->name)) {
			trace_set_clock(entry->instance, *clock);
			return 0;
		}
	}
	return trace_refuse(error, NULL, "No such clock; see trace_clock");
}

static void put_time(struct trace_text *text, const char *label, const struct trace_clock *clock,
		     uint64_t time)
{
	trace_printf(text, "%s: ", label);
	if (clock->in_ns)
		trace_put_seconds(text, time);
	else
		trace_printf(text, "%llu", (unsigned long long)time);
	trace_putc(text, '\n');
}

static void stats_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	const struct trace_clock *clock = entry->instance->clock;
	const struct ring *ring = trace_ring(&entry->instance->buffers[entry->cpu]);
	struct ring_counts counts = trace_count(entry->instance, entry->cpu);
	struct ring_iterator iterator;
	struct ring_record oldest;

	ring_iterator_open(&iterator, ring, UINT64_MAX);
	if (!ring_iterator_peek(&iterator, &oldest, NULL, 0))
		oldest.time = 0;
	/* What Linux calls a commit overrun is one more kind of dropped record here. */
	trace_printf(text, "entries: %lu\noverrun: %lu\ncommit overrun: 0\nbytes: %zu\n",
		     counts.held, counts.overwritten, ring_held_bytes(ring));
	put_time(text, "oldest event ts", clock, oldest.time);
	put_time(text, "now ts", clock, trace_now(entry->instance));
	trace_printf(text, "dropped events: %lu\nread events: %lu\n", counts.dropped, counts.read);
}

static void totals_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	struct ring_counts counts = trace_count_lifetime(entry->instance, entry->cpu);

	trace_printf(text,
		     "written: %lu\nheld: %lu\nread: %lu\noverwritten: %lu\ndropped: %lu\n"
		     "discarded: %lu\n",
		     counts.written, counts.held, counts.read, counts.overwritten, counts.dropped,
		     counts.discarded);
}

const struct debugfs_node tracefs_cpu[] = {
	{ "buffer_size_kb", .show = buffer_size_show, .store = buffer_size_store },
	{ "snapshot", TRACE_READ_SNAPSHOT, .ops = &snapshot_ops, .store = snapshot_store },
	{ "stats", .show = stats_show },
	{ "totals", .show = totals_show },
	{ "trace", TRACE_READ_LIVE, .ops = &trace_ops },
	{ "trace_pipe", .ops = &trace_pipe_ops },
	{ 0 },
};

void per_cpu_list(const struct debugfs_entry *directory, struct debugfs_visit *visit)
{
	static const struct debugfs_node cpu_node = { .children = tracefs_cpu };

	debugfs_offer_cpus(directory, visit, "cpu", &cpu_node);
}
