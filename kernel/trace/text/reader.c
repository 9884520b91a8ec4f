/* Merging the CPUs' records into one text, oldest first. */
#include <trace/print.h>
#include <trace/reader.h>
#include <trace/snapshot.h>
#include <trace/tracer.h>

#define NO_CPU (-1)

struct trace_layout trace_layout;

/* A snapshot may swap a CPU's rings at any time, so the reader keeps the one that it chose. */
static struct ring *choose_ring(const struct trace_reader *reader, unsigned cpu)
{
	const struct trace_buffer *buffer = &reader->instance->buffers[cpu];

	return reader->reading == TRACE_READ_SNAPSHOT ? trace_spare_ring(buffer)
						      : trace_ring(buffer);
}

static void open_iterators(struct trace_reader *reader, uint64_t pages)
{
	trace_for_each_cpu(cpu, reader->cpus)
		ring_iterator_open(&reader->iterators[cpu], reader->rings[cpu], pages);
	reader->started = 0;
}

void trace_reader_open(struct trace_reader *reader, struct trace_instance *instance, int cpus,
		       enum trace_reading reading)
{
	reader->instance = instance;
	reader->cpus = cpus;
	reader->reading = reading;
	reader->origin = 0;
	__builtin_memset(reader->graphs, 0, sizeof(reader->graphs));
	trace_for_each_cpu(cpu, cpus)
		reader->rings[cpu] = choose_ring(reader, cpu);
	if (reading != TRACE_READ_CONSUMING)
		open_iterators(reader, UINT64_MAX);
}

void trace_reader_header(const struct trace_reader *reader, struct trace_text *text)
{
	struct ring_counts counts = { 0 };

	trace_for_each_cpu(cpu, reader->cpus)
		ring_counts_add(&counts, ring_count_since_clear(reader->rings[cpu]));
	trace_printf(text, "# tracer: %s\n#\n", reader->instance->tracer->name);
	if (reader->reading == TRACE_READ_SNAPSHOT && !counts.held)
		trace_print_snapshot_help(text, trace_snapshot_is_allocated(reader->instance),
					  reader->cpus);
	else if (reader->instance->tracer->header)
		reader->instance->tracer->header(text, reader->instance);
	else if (trace_load(reader->instance->options) & trace_layout.option_mask)
		trace_layout.header(text, reader->instance, counts);
	else
		trace_print_header(text, reader->instance, counts);
}

bool trace_reader_peek(struct trace_reader *reader, unsigned cpu, struct ring_record *record,
		       void *copy)
{
	if (reader->reading != TRACE_READ_CONSUMING)
		return ring_iterator_peek(&reader->iterators[cpu], record, copy,
					  sizeof(reader->copy));
	reader->rings[cpu] = choose_ring(reader, cpu);
	return ring_peek(reader->rings[cpu], record);
}

void trace_reader_pass(struct trace_reader *reader, unsigned cpu, const struct ring_record *record)
{
	if (reader->reading == TRACE_READ_CONSUMING)
		ring_consume(reader->rings[cpu], record);
	else
		ring_iterator_advance(&reader->iterators[cpu], record);
}

/*
 * Finds the CPU with the oldest record. An empty CPU may get a record while later ones are
 * examined, so the search is then repeated: an event is never shown after one that it caused.
 */
TRACE_INLINE int find_oldest(struct trace_reader *reader, struct ring_record *oldest)
{
	int found = NO_CPU, before;
	bool passed_empty;

	do {
		bool any_empty = false;

		before = found;
		found = NO_CPU;
		passed_empty = false;
		trace_for_each_cpu(cpu, reader->cpus) {
			struct ring_record rival;

			if (!trace_reader_peek(reader, cpu, found == NO_CPU ? oldest : &rival,
					       NULL)) {
				any_empty = true;
			} else if (found == NO_CPU || rival.time < oldest->time) {
				if (found != NO_CPU)
					*oldest = rival;
				found = (int)cpu;
				passed_empty = any_empty;
			}
		}
	} while (reader->reading == TRACE_READ_CONSUMING && passed_empty && found != before);
	return found;
}

/* Gives the CPU of the next record, and moves past it. */
TRACE_INLINE int take(struct trace_reader *reader, struct ring_record *record)
{
	for (;;) {
		int cpu = find_oldest(reader, record);

		if (cpu == NO_CPU)
			return NO_CPU;
		if (reader->reading == TRACE_READ_CONSUMING) {
			/* Its bytes stay in the reader's page until the next peek. */
			ring_consume(reader->rings[cpu], record);
			return cpu;
		}

		uint64_t time = record->time;

		/* If it has just been overwritten, another CPU may now have the oldest. */
		if (!trace_reader_peek(reader, (unsigned)cpu, record, reader->copy) ||
		    record->time != time)
			continue;
		ring_iterator_advance(&reader->iterators[cpu], record);
		/* Losses before a CPU's first record are reported in the header only. */
		if (!(reader->started >> cpu & 1))
			record->lost = 0;
		reader->started |= 1ull << cpu;
		return cpu;
	}
}

void trace_reader_print(struct trace_text *text, struct trace_reader *reader, unsigned cpu,
			const struct ring_record *record)
{
	if (trace_load(reader->instance->options) & trace_layout.option_mask)
		trace_layout.print(text, reader, cpu, record);
	else
		trace_print_record(text, reader->instance, cpu, record);
}

__attribute__((__flatten__)) bool trace_reader_next(struct trace_reader *reader,
						    struct trace_text *text)
{
	struct ring_record record;
	int cpu = take(reader, &record);

	if (cpu == NO_CPU)
		return false;
	text->record_size = record.size;
	if (reader->instance->tracer->print)
		reader->instance->tracer->print(text, reader, (unsigned)cpu, &record);
	else
		trace_reader_print(text, reader, (unsigned)cpu, &record);
	return true;
}

void trace_reader_seek_last(struct trace_reader *reader, unsigned count)
{
	struct ring_record record;
	unsigned held = 0;

	/* Every page has a record, so no CPU's share can lie further back than `count` pages. */
	open_iterators(reader, count);
	while (take(reader, &record) != NO_CPU)
		held++;
	open_iterators(reader, count);
	for (; held > count; held--)
		take(reader, &record);
}
