/* The option latency-format: Linux's layout with times from the start, and marks for the gaps. */
#include "latency.h"
#include <kernel/smp.h>
#include <kernel/time.h>
#include <kernel/uts.h>
#include <trace/names.h>
#include <trace/print.h>

#define NAME_COLUMNS 8

enum trace_option latency_format_option; /* immutable after start-up */

static const char legend[] = "#\n"
			     "#                    _------=> CPU#            \n"
			     "#                   / _-----=> irqs-off/BH-disabled\n"
			     "#                  | / _----=> need-resched    \n"
			     "#                  || / _---=> hardirq/softirq \n"
			     "#                  ||| / _--=> preempt-depth   \n"
			     "#                  |||| / _-=> migrate-disable \n"
			     "#                  ||||| /     delay           \n"
			     "#  cmd     pid     |||||| time  |   caller     \n"
			     "#     \\   /        ||||||  \\    |    /       \n";

void latency_print_header(struct trace_text *text, const struct trace_instance *instance,
			  struct ring_counts counts, const struct latency_report *report)
{
	if (!trace_has_option(instance, TRACE_OPTION_CONTEXT_INFO))
		return;
	trace_printf(
		text,
		"# %s latency trace v1.1.5 on " UTS_RELEASE "\n"
		"# --------------------------------------------------------------------\n"
		"# latency: %lu us, #%lu/%lu, CPU#%u | (M:preempt VP:0, KP:0, SP:0 HP:0 #P:%u)\n"
		"#    -----------------\n"
		"#    | task: ",
		instance->tracer->name, report->ns / NSEC_PER_USEC, counts.held,
		counts.held + counts.overwritten, report->cpu, cpu_count);
	trace_put_escaped(text, report->comm, sizeof(report->comm));
	trace_printf(text, "-%d (uid:%u nice:%d policy:%u rt_prio:%u)\n#    -----------------\n",
		     report->pid, report->uid, report->nice, report->policy, report->rt_priority);
	if (report->section.ip)
		trace_printf(text, "#  => started at: %ps\n#  => ended at:   %ps\n#\n",
			     (void *)report->section.ip, (void *)report->end_ip);
	trace_puts(text, legend);
}

static void plain_header(struct trace_text *text, const struct trace_instance *instance,
			 struct ring_counts counts)
{
	if (counts.held)
		latency_print_header(text, instance, counts, &(struct latency_report){ 0 });
}

/* The time until the reader's next record; 0 for the last, and in a pipe, which cannot know. */
static u64 gap_after(struct trace_reader *reader, u64 time)
{
	u64 next = UINT64_MAX;

	if (reader->reading == TRACE_READ_CONSUMING)
		return 0;
	trace_for_each_cpu(cpu, reader->cpus) {
		struct ring_record record;

		if (ring_iterator_peek(&reader->iterators[cpu], &record, NULL, 0))
			next = min(next, record.time);
	}
	return next == UINT64_MAX || next < time ? 0 : next - time;
}

/* Each stands for ten times more than the one before, and `+` for more than 10 us. */
static char mark_of(u64 gap_ns)
{
	const char *mark = " +!#*@$";

	for (u64 limit = 10 * NSEC_PER_USEC; mark[1] && gap_ns > limit; limit *= 10)
		mark++;
	return *mark;
}

static void print(struct trace_text *text, struct trace_reader *reader, unsigned cpu,
		  const struct ring_record *record)
{
	const struct trace_entry *entry = record->data;
	char name[NAME_COLUMNS], flags[sizeof("..... ")];
	struct trace_text escaped = trace_text_on(name, sizeof(name));
	u64 since;

	if (!trace_has_option(reader->instance, TRACE_OPTION_CONTEXT_INFO)) {
		trace_print_record(text, reader->instance, cpu, record);
		return;
	}
	reader->origin = reader->origin ?: record->time;
	since = record->time - min(record->time, reader->origin);
	trace_put_escaped(&escaped, trace_name_of(entry->pid), NAME_COLUMNS);

	trace_print_loss(text, cpu, record);
	trace_printf(text, "%*.*s-%-7d %3u", NAME_COLUMNS, (int)min(escaped.length, sizeof(name)),
		     name, entry->pid, cpu);
	trace_put(text, flags, (size_t)(trace_write_flags(flags, entry) - flags));
	if (reader->instance->clock->in_ns)
		trace_printf(text, "%4luus%c: ", since / NSEC_PER_USEC,
			     mark_of(gap_after(reader, record->time)));
	else
		trace_printf(text, "%4lu: ", since);
	text->offsets = trace_has_option(reader->instance, TRACE_OPTION_SYM_OFFSET);
	trace_print_event(text, entry);
	trace_end_line(text);
}

void latency_format_init(void)
{
	latency_format_option = trace_option_add("latency-format", false);
	trace_layout = (struct trace_layout){ 1u << latency_format_option, plain_header, print };
}
