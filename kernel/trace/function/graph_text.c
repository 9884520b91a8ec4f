/* A call graph as text, in Linux's layout. A call with nothing inside it takes one line. */
#include "../event_internal.h"
#include "internal.h"
#include <trace/legend.h>
#include <trace/marker.h>
#include <trace/names.h>
#include <trace/print.h>

#define TASK_COLUMNS 14
#define DURATION_COLUMNS 8
#define INDENT 2
#define ERRNO_MAX 4095
#define RULE " ------------------------------------------\n"

/* One line's worth. */
struct line {
	struct trace_text *text;
	const struct trace_instance *instance;
	unsigned cpu;
	int32_t pid;
	uint64_t time;
};

static bool shows(const struct line *line, enum ftrace_option option)
{
	return ftrace_has_option(line->instance, option);
}

void ftrace_graph_header(struct trace_text *text, const struct trace_instance *instance)
{
	static const struct {
		enum ftrace_option option;
		const char *rows[2];
	} columns[] = {
		{ FTRACE_ABSTIME, { "     TIME       ", "      |         " } },
		{ FTRACE_CPU, { " CPU", " |  " } },
		{ FTRACE_PROC, { "  TASK/PID       ", "   |    |        " } },
		{ FTRACE_DURATION, { "  DURATION   ", "   |   |      " } },
	};

	for (int row = 0; row < 2; row++) {
		trace_putc(text, '#');
		for (size_t i = 0; i < TRACE_COUNT(columns); i++) {
			if (ftrace_has_option(instance, columns[i].option))
				trace_puts(text, columns[i].rows[row]);
		}
		trace_puts(text, row ? "               |   |   |   |\n"
				     : "               FUNCTION CALLS\n");
	}
}

static void put_cpu(const struct line *line)
{
	trace_printf(line->text, " %*u) ", trace_port_cpu_count() > 10 ? 2 : 1, line->cpu);
}

/* The start of its name, and its pid, centred. */
static void put_task(struct trace_text *text, int32_t pid)
{
	char bytes[48];
	struct trace_text task = trace_text_on(bytes, sizeof(bytes));
	ptrdiff_t spare;

	trace_put_escaped(&task, trace_name_of(pid), 7);
	trace_printf(&task, "-%d", pid);
	spare = TASK_COLUMNS - (ptrdiff_t)task.length;
	trace_pad(text, ' ', spare / 2);
	trace_put(text, bytes, task.length);
	trace_pad(text, ' ', spare - spare / 2);
}

void ftrace_put_duration(struct trace_text *text, uint64_t ns)
{
	char digits[TRACE_DECIMAL_MAX + sizeof(".000")];
	int length = (int)trace_snprintf(digits, sizeof(digits), "%llu.%03u",
					 (unsigned long long)(ns / 1000), (unsigned)(ns % 1000));
	int whole = length - 4;

	/* Decimals give way to the whole part. */
	if (length > DURATION_COLUMNS)
		length = whole + 1 < DURATION_COLUMNS ? DURATION_COLUMNS : whole;
	trace_printf(text, "%.*s us ", length, digits);
	trace_pad(text, ' ', DURATION_COLUMNS - length);
}

/* From over 10 microseconds to over a second. */
static char mark_of(uint64_t ns)
{
	const char *mark = " +!#*@$";

	for (uint64_t bound = 10000; ns > bound && mark[1]; bound *= 10)
		mark++;
	return *mark;
}

/* All before the function. Only a line that ends a call has a duration. */
static void put_columns(const struct line *line, const struct ftrace_exit_record *exit, int depth)
{
	struct trace_text *text = line->text;

	if (shows(line, FTRACE_ABSTIME)) {
		if (line->instance->clock->in_ns)
			trace_put_seconds(text, line->time);
		else
			trace_printf(text, "%12llu", (unsigned long long)line->time);
		trace_puts(text, " |  ");
	}
	if (shows(line, FTRACE_CPU))
		put_cpu(line);
	if (shows(line, FTRACE_PROC)) {
		put_task(text, line->pid);
		trace_puts(text, " | ");
	}
	if (shows(line, FTRACE_DURATION) && exit) {
		uint64_t ns = exit->rettime > exit->calltime ? exit->rettime - exit->calltime : 0;

		trace_printf(text, "%c ", shows(line, FTRACE_OVERHEAD) ? mark_of(ns) : ' ');
		ftrace_put_duration(text, ns);
		trace_puts(text, "|  ");
	} else if (shows(line, FTRACE_DURATION)) {
		trace_puts(text, "              |  ");
	}
	trace_pad(text, ' ', (ptrdiff_t)depth * INDENT);
}

/* A function that returns an int leaves the upper half of the register zero. */
static void put_value(const struct line *line, unsigned long value)
{
	long error = value == (uint32_t)value ? (int32_t)value : (long)value;

	if (error < 0 && error >= -ERRNO_MAX && !shows(line, FTRACE_RETVAL_HEX))
		trace_printf(line->text, "= %ld */", error);
	else
		trace_printf(line->text, "= 0x%lx */", value);
}

static void put_leaf(const struct line *line, const struct ftrace_exit_record *exit)
{
	put_columns(line, exit, exit->depth);
	trace_printf(line->text, "%ps();", (void *)exit->func);
	if (shows(line, FTRACE_RETVAL)) {
		trace_puts(line->text, " /* ");
		put_value(line, exit->retval);
	}
}

static void put_return(const struct line *line, const struct ftrace_exit_record *exit,
		       bool entry_shown)
{
	put_columns(line, exit, exit->depth);
	trace_putc(line->text, '}');
	if (!entry_shown || shows(line, FTRACE_TAIL) || shows(line, FTRACE_RETVAL)) {
		trace_printf(line->text, " /* %ps ", (void *)exit->func);
		if (shows(line, FTRACE_RETVAL))
			put_value(line, exit->retval);
		else
			trace_puts(line->text, "*/");
	}
	if (shows(line, FTRACE_OVERRUN))
		trace_printf(line->text, "\n (Overruns: %u)", exit->overrun);
}

static void put_comment(const struct line *line, const struct trace_entry *entry, int depth)
{
	const struct trace_event *event = trace_event_by_id(entry->type);

	put_columns(line, NULL, depth > 1 ? depth : 0);
	trace_puts(line->text, "/* ");
	if (entry->type == trace_marker_event.id)
		trace_print_marker_text(line->text, entry);
	else if (event && event->flags & TRACE_EVENT_MESSAGE)
		((const struct trace_message_event *)event)->print_message(line->text, entry);
	else
		trace_print_event(line->text, entry);
	trace_puts(line->text, " */");
}

static void follow_task(const struct line *line, struct trace_reader_graph *graph)
{
	if (graph->begun && graph->pid != line->pid) {
		trace_puts(line->text, RULE);
		put_cpu(line);
		put_task(line->text, graph->pid);
		trace_puts(line->text, " => ");
		put_task(line->text, line->pid);
		trace_puts(line->text, "\n" RULE "\n");
	}
	if (!graph->begun || graph->pid != line->pid)
		*graph = (struct trace_reader_graph){ .begun = true, .pid = line->pid };
}

/* The return of the call that `entry` begins, if that is the CPU's next record. */
static bool take_own_return(struct trace_reader *reader, unsigned cpu,
			    const struct ftrace_entry_record *entry, struct ftrace_exit_record *own)
{
	const struct ftrace_exit_record *exit;
	struct ring_record next;

	if (!trace_reader_peek(reader, cpu, &next, reader->copy) || next.lost)
		return false;
	exit = next.data;
	if (exit->common.type != ftrace_exit_event.id || exit->common.pid != entry->common.pid ||
	    exit->func != entry->func || exit->depth != entry->depth)
		return false;
	*own = *exit;
	trace_reader_pass(reader, cpu, &next);
	return true;
}

static uint64_t bit_of(int depth)
{
	return (unsigned)depth < 64 ? 1ull << depth : 0;
}

void ftrace_graph_print(struct trace_text *text, struct trace_reader *reader, unsigned cpu,
			const struct ring_record *record)
{
	const struct trace_entry *common = record->data;
	struct line line = { text, reader->instance, cpu, common->pid, record->time };
	struct trace_reader_graph *graph = &reader->graphs[cpu];
	struct ftrace_exit_record exit;

	trace_print_loss(text, cpu, record);
	follow_task(&line, graph);
	if (record->lost)
		graph->open = 0;
	if (common->type == ftrace_entry_event.id) {
		/* A copy, since looking at the next record overwrites this one. */
		const struct ftrace_entry_record entry =
			*(const struct ftrace_entry_record *)common;

		graph->depth = entry.depth;
		if (take_own_return(reader, cpu, &entry, &exit)) {
			put_leaf(&line, &exit);
		} else {
			put_columns(&line, NULL, graph->depth++);
			trace_printf(text, "%ps() {", (void *)entry.func);
			graph->open |= bit_of(entry.depth);
		}
	} else if (common->type == ftrace_exit_event.id) {
		exit = *(const struct ftrace_exit_record *)common;
		put_return(&line, &exit, graph->open & bit_of(exit.depth));
		graph->depth = exit.depth;
		graph->open &= bit_of(exit.depth) - 1;
	} else {
		put_comment(&line, common, graph->depth);
	}
	trace_end_line(text);
}
