/* Records as lines of text, in Linux's layout. */
#include <trace/names.h>
#include <trace/print.h>

#define NS_PER_US 1000
#define US_PER_SECOND 1000000

#define NAME_COLUMNS 16
#define PID_COLUMNS 7

void trace_put_seconds(struct trace_text *text, uint64_t ns)
{
	uint64_t us = (ns + NS_PER_US / 2) / NS_PER_US;

	trace_put_decimal(text, us / US_PER_SECOND, 5, ' ');
	trace_putc(text, '.');
	trace_put_decimal(text, us % US_PER_SECOND, 6, '0');
}

void trace_print_header(struct trace_text *text, struct ring_counts counts)
{
	trace_printf(text,
		     "# tracer: nop\n"
		     "#\n"
		     "# entries-in-buffer/entries-written: %llu/%llu   #P:%u\n"
		     "#\n"
		     "#                                _-----=> irqs-off/BH-disabled\n"
		     "#                               / _----=> need-resched\n"
		     "#                              | / _---=> hardirq/softirq\n"
		     "#                              || / _--=> preempt-depth\n"
		     "#                              ||| / _-=> migrate-disable\n"
		     "#                              |||| /     delay\n"
		     "#           TASK-PID     CPU#  |||||  TIMESTAMP  FUNCTION\n"
		     "#              | |         |   |||||     |         |\n",
		     (unsigned long long)counts.held,
		     (unsigned long long)counts.held + counts.overwritten, trace_port_cpu_count());
}

void trace_print_snapshot_help(struct trace_text *text, bool allocated, int cpus)
{
	trace_printf(text, "# tracer: nop\n#\n#\n# * Snapshot is %s *\n#\n# Snapshot commands:\n",
		     allocated ? "allocated" : "freed");
	if (cpus == TRACE_ALL_CPUS)
		trace_puts(text, "# echo 0 > snapshot : Frees the snapshot\n");
	trace_puts(text,
		   "# echo 1 > snapshot : Swaps it with the live buffer, allocating it first\n"
		   "# echo 2 > snapshot : Clears it, as does any larger number\n");
}

static void put_task(struct trace_text *text, int32_t pid)
{
	char bytes[4 * TRACE_NAME_SIZE];
	struct trace_text name = trace_text_on(bytes, sizeof(bytes));
	size_t start;

	trace_put_escaped(&name, trace_name_of(pid), TRACE_NAME_SIZE);
	trace_pad(text, ' ', NAME_COLUMNS - (ptrdiff_t)name.length);
	trace_put(text, bytes, name.length);
	trace_putc(text, '-');
	start = text->length;
	trace_put_decimal(text, (uint32_t)pid, 0, ' ');
	trace_pad(text, ' ', PID_COLUMNS - (ptrdiff_t)(text->length - start));
}

static void put_flags(struct trace_text *text, const struct trace_entry *entry)
{
	bool hardirq = entry->flags & TRACE_FLAG_HARDIRQ;
	const char flags[] = {
		entry->flags & TRACE_FLAG_IRQS_OFF ? 'd' : '.',
		entry->flags & TRACE_FLAG_NEED_RESCHED ? 'N' : '.',
		entry->flags & TRACE_FLAG_NMI ? "zZ"[hardirq] : ".h"[hardirq],
		".123456789abcdef"[entry->preempt_count & 0xf],
		'.',
		' ',
	};

	trace_put(text, flags, sizeof(flags));
}

static void put_event(struct trace_text *text, const struct trace_entry *entry)
{
	const struct trace_event *event =
		entry->type < TRACE_EVENT_LIMIT ? trace_events_by_id[entry->type] : NULL;

	if (!event) {
		trace_printf(text, "Unknown type %u", entry->type);
		return;
	}
	if (!(event->flags & TRACE_EVENT_UNLABELLED)) {
		trace_puts(text, event->name);
		trace_put(text, ": ", 2);
	}
	/* Names come from programs, which must not be able to forge a line. */
	text->escape = true;
	/* A module's record may be from an earlier load, and point to a string that went with it.
	 */
	text->wary = event->remains != NULL;
	event->class->print(text, event, entry);
	text->wary = false;
	text->escape = false;
}

void trace_print_record(struct trace_text *text, const struct trace_clock *clock, unsigned cpu,
			const struct ring_record *record)
{
	const struct trace_entry *entry = record->data;

	if (record->lost)
		trace_printf(text, "CPU:%u [LOST %llu EVENTS]\n", cpu,
			     (unsigned long long)record->lost);
	put_task(text, entry->pid);
	trace_put(text, " [", 2);
	trace_put_decimal(text, cpu, 3, '0');
	trace_put(text, "] ", 2);
	put_flags(text, entry);
	if (clock->in_ns)
		trace_put_seconds(text, record->time);
	else
		trace_put_decimal(text, record->time, 12, ' ');
	trace_put(text, ": ", 2);
	put_event(text, entry);

	/* A line that had to be cut still ends. */
	if (text->size && text->length >= text->size)
		text->length = text->size - 1;
	trace_putc(text, '\n');
}
