/*
 * The profiler: how often each function returned on each CPU, and how long it took. It follows the
 * first instance's filters and options.
 */
#include "internal.h"

/* Atomic, since an interrupt may be counting the same function. */
struct ftrace_stat {
	uint64_t hits, time;
	uint64_t squares; /* of the times, in units of SQUARE_UNIT nanoseconds */
};

/* So that calls of up to a minute fit. */
#define SQUARE_UNIT 16

static bool used; /* control: tables have their counts, which stay to be read */

static TRACE_NOTRACE void enter(uintptr_t entry, uintptr_t *slot, struct ftrace_client *client)
{
	struct ftrace_returns *returns = trace_port_returns();
	struct ftrace_frame *frame;

	if (!returns || !ftrace_has_room(returns))
		return;
	frame = ftrace_take(returns);
	frame->flags =
		ftrace_has_option(trace_instances, FTRACE_SLEEP_TIME) ? 0 : FTRACE_SKIPS_SLEEP;
	frame->children = 0;
	frame->start = trace_port_clock();
	ftrace_arm(frame, client, entry, slot);
}

static TRACE_NOTRACE void leave(uintptr_t value, struct ftrace_frame *frame,
				struct ftrace_returns *returns, struct ftrace_client *client)
{
	struct ftrace_frame *parent = ftrace_frame_below(returns, frame - 1, client->serial);
	uint64_t children = trace_load(frame->children), now = trace_port_clock();
	uint64_t time = now > frame->start ? now - frame->start : 0;
	struct ftrace_table *table;
	struct ftrace_function *function = ftrace_find(frame->entry, &table);
	struct ftrace_stat *stat;

	(void)value;
	ftrace_pop(returns, frame);
	if (parent)
		trace_add(parent->children, time);
	if (!ftrace_has_option(trace_instances, FTRACE_GRAPH_TIME))
		time -= children < time ? children : time;
	if (!function)
		return;
	stat = &table->stats[trace_port_cpu() * table->count +
			     (size_t)(function - table->functions)];
	trace_add(stat->hits, 1);
	trace_add(stat->time, time);
	time = (time + SQUARE_UNIT / 2) / SQUARE_UNIT;
	trace_add(stat->squares, time * time);
}

static bool wants(const struct ftrace_client *client, uintptr_t entry)
{
	(void)client;
	return ftrace_instance_wants(trace_instances->functions, entry);
}

static struct ftrace_client profiler = { .enter = enter, .leave = leave, .wants = wants };

static size_t stats_size(const struct ftrace_table *table)
{
	return trace_port_cpu_count() * table->count * sizeof(*table->stats);
}

int ftrace_profile_add(struct ftrace_table *table)
{
	if (used && !table->stats)
		table->stats = trace_port_alloc(stats_size(table));
	return used && !table->stats ? -TRACE_ENOMEM : 0;
}

bool ftrace_profile_is_on(void)
{
	return profiler.serial;
}

int ftrace_profile_set(bool on)
{
	int err = 0;

	if (on == ftrace_profile_is_on())
		return 0;
	if (!on) {
		ftrace_stop(&profiler);
		return 0;
	}
	used = true;
	trace_for_each(table, ftrace_tables)
		err = err ?: ftrace_profile_add(table);
	err = err ?: ftrace_prepare(&profiler);
	if (err)
		return err;
	trace_for_each(table, ftrace_tables)
		__builtin_memset(table->stats, 0, stats_size(table));
	ftrace_start(&profiler);
	return 0;
}

struct row {
	const char *name;
	struct ftrace_stat stat;
};

/* The sample variance, in thousandths of a square microsecond. */
static uint64_t variance_of(const struct ftrace_stat *stat)
{
	uint64_t total = stat->time / SQUARE_UNIT, mean = total / stat->hits;
	uint64_t of_mean = mean * total + total % stat->hits * mean;

	if (stat->hits < 2 || stat->squares < of_mean)
		return 0;
	return (stat->squares - of_mean) / (stat->hits - 1) * 32 / 125; /* SQUARE_UNIT^2 / 1000 */
}

static void show_row(struct trace_text *text, const struct row *row)
{
	trace_printf(text, "  %-30s  %10llu    ", row->name, (unsigned long long)row->stat.hits);
	ftrace_put_duration(text, row->stat.time);
	trace_puts(text, "    ");
	ftrace_put_duration(text, row->stat.time / row->stat.hits);
	trace_puts(text, "    ");
	ftrace_put_duration(text, variance_of(&row->stat));
	trace_putc(text, '\n');
}

/* Copies the rows, since the counts go on, with the longest time first. Gives their number. */
static size_t sort_rows(struct row *rows, unsigned cpu)
{
	size_t count = 0, at;

	ftrace_for_each(function, table) {
		struct ftrace_stat stat = { 0 };

		if (table->stats)
			stat = table->stats[cpu * table->count +
					    (size_t)(function - table->functions)];
		if (!stat.hits || stat.time / stat.hits < ftrace_settings.threshold_ns)
			continue;
		for (at = count++; at && rows[at - 1].stat.time < stat.time; at--)
			rows[at] = rows[at - 1];
		rows[at] = (struct row){ ftrace_name(table, function), stat };
	}
	return count;
}

int ftrace_profile_show(struct trace_text *text, unsigned cpu)
{
	size_t count = 1;
	struct row *rows;

	trace_for_each(table, ftrace_tables)
		count += table->count;
	rows = trace_port_alloc(count * sizeof(*rows));
	if (!rows)
		return -TRACE_ENOMEM;
	count = sort_rows(rows, cpu);
	trace_puts(
		text,
		"  Function                               Hit    Time            Avg             s^2\n"
		"  --------                               ---    ----            ---             ---\n");
	for (size_t i = 0; i < count; i++)
		show_row(text, &rows[i]);
	trace_port_free(rows);
	return 0;
}
