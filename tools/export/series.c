#include "series.h"

#include "copies.h"
#include "process.h"

#define SECOND 1000000000
#define UPTIME_HZ 100
#define SHOWN_TICK 1000 /* nanoseconds, for a clock whose rate is not known */
#define RECORDS_PER_CHECK 1024
#define MOST_UNPACKED (8 << 20) /* bytes of records */

static const char *clock_of(const struct instance *instance)
{
	const char *clock = instance->clock;

	return equal(clock, "global") || equal(clock, "perf") ? "local" : clock;
}

static uint64_t rate_of(const char *clock)
{
	static const char *const in_nanoseconds[] = { "local", "mono",	   "mono_raw", "boot",
						      "tai",   "tsc2nsec", NULL };

	if (g_strv_contains(in_nanoseconds, clock))
		return SECOND;
	if (equal(clock, "uptime"))
		return UPTIME_HZ;
	return equal(clock, "x86-tsc") ? recording.tsc_hz : 0;
}

static struct record *head(const struct series *series, int index)
{
	return &g_array_index(series->heads, struct record, index);
}

static int earliest(const struct series *series)
{
	int first = 0;

	for (unsigned i = 1; i < series->heads->len; i++)
		if (head(series, i)->raw->ts < head(series, first)->raw->ts)
			first = i;
	return first;
}

static struct series *series_open(const char *clock)
{
	struct series series = { .clock = clock, .rate = rate_of(clock), .taken = -1 };
	int instances = 0;

	series.heads = g_array_new(false, false, sizeof(struct record));
	for (unsigned i = 0; i < recording.instances->len; i++) {
		struct instance *instance = recording.instances->pdata[i];

		if (!equal(clock_of(instance), clock))
			continue;
		instances++;
		for (int cpu = 0; cpu < recording.cpus; cpu++) {
			struct record record = { 0 };

			if (record_read(&record, instance, cpu)) {
				instance->losing += record.lost != 0;
				g_array_append_val(series.heads, record);
			}
		}
	}
	process_check_progress();
	if (!series.heads->len) {
		g_array_unref(series.heads);
		return NULL;
	}
	series.origin = head(&series, earliest(&series))->time;
	series.copies = instances > 1 ? copies_new() : NULL;
	return g_memdup2(&series, sizeof(series));
}

GPtrArray *series_open_all(void)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *all = g_ptr_array_new();

	for (unsigned i = 0; i < recording.instances->len; i++) {
		const char *clock = clock_of(recording.instances->pdata[i]);
		struct series *series =
			g_hash_table_add(seen, (char *)clock) ? series_open(clock) : NULL;

		if (series)
			g_ptr_array_add(all, series);
	}
	return all;
}

static void advance(struct series *series, int index)
{
	struct record *record = head(series, index);

	record->instance->losing -= record->lost != 0;
	if (record_read(record, record->instance, record->cpu))
		record->instance->losing += record->lost != 0;
	else
		g_array_remove_index(series->heads, index);
}

static void close_handle(void *handle)
{
	tracecmd_close(handle);
}

/* libtracecmd 3.1.6 frees what it has decompressed only when the handle is closed. */
static void renew_handles(struct series *series)
{
	g_autoptr(GPtrArray) old G_GNUC_UNUSED = series->handles;
	struct tracecmd_input *top = recording_reopen();

	series->handles = g_ptr_array_new_with_free_func(close_handle);
	series->unpacked = 0;
	for (unsigned i = 0; i < recording.instances->len; i++) {
		struct instance *instance = recording.instances->pdata[i];

		if (!equal(clock_of(instance), series->clock))
			continue;
		instance->handle = i && top ? tracecmd_buffer_instance_handle(top, i - 1) : top;
		if (!instance->handle)
			fail(DAMAGED, "libtracecmd cannot open it again");
		if (i)
			g_ptr_array_add(series->handles, instance->handle);
	}
	g_ptr_array_add(series->handles, top);
	for (unsigned i = 0; i < series->heads->len; i++) {
		struct record *record = head(series, i);
		struct instance *instance = record->instance;

		if (tracecmd_set_cursor(instance->handle, record->cpu, record->raw->offset) < 0 ||
		    !record_read(record, instance, record->cpu))
			fail(DAMAGED, "a record of CPU %d cannot be found again", record->cpu);
	}
}

static int64_t nanoseconds(const struct series *series, uint64_t ticks)
{
	uint64_t rate = series->rate;

	if (!rate)
		return (ticks - series->origin) * SHOWN_TICK;
	return rate == SECOND ? ticks : ticks / rate * SECOND + ticks % rate * SECOND / rate;
}

const struct record *series_next(struct series *series)
{
	if (series->taken >= 0)
		advance(series, series->taken);
	if (recording.is_compressed && series->unpacked > MOST_UNPACKED)
		renew_handles(series);
	series->taken = series->heads->len ? earliest(series) : -1;
	if (series->taken < 0 || series->count++ % RECORDS_PER_CHECK == 0)
		process_check_progress();
	if (series->taken < 0)
		return NULL;

	struct record *record = head(series, series->taken);

	series->unpacked += record->size;
	record->is_copy = series->copies && copies_recognise(series->copies, record);
	record->time = nanoseconds(series, record->time);
	return record;
}
