/* Records as lines of text, in Linux's layout. */
#include <trace/names.h>
#include <trace/print.h>

#define NS_PER_US 1000
#define US_PER_SECOND 1000000

#define NAME_COLUMNS 16
_Static_assert(TRACE_NAME_SIZE == TRACE_RUN_MAX, "a plain name is one run");

#define SECONDS_MAX (TRACE_DECIMAL_MAX + sizeof(".000000"))
#define ESCAPED_NAME_MAX (4 * TRACE_NAME_SIZE)

/* The most that comes before the event's name in a line. */
#define PREFIX_MAX \
	(ESCAPED_NAME_MAX + sizeof("-4294967295 (4294967295) [000] ..... : ") + SECONDS_MAX)

static char *write_seconds(char *out, uint64_t ns)
{
	uint64_t us = (ns + NS_PER_US / 2) / NS_PER_US;
	uint32_t fraction = (uint32_t)(us % US_PER_SECOND);

	out = trace_write_decimal(out, us / US_PER_SECOND, 5);
	*out++ = '.';
	out = trace_write_pair(out, fraction / 10000);
	out = trace_write_pair(out, fraction / 100 % 100);
	return trace_write_pair(out, fraction % 100);
}

void trace_put_seconds(struct trace_text *text, uint64_t ns)
{
	char bytes[SECONDS_MAX];

	trace_put(text, bytes, (size_t)(write_seconds(bytes, ns) - bytes));
}

void trace_print_header(struct trace_text *text, const struct trace_instance *instance,
			struct ring_counts counts)
{
	static const char *const legend[] = {
		"  _-----=> irqs-off/BH-disabled", " / _----=> need-resched",
		"| / _---=> hardirq/softirq",	   "|| / _--=> preempt-depth",
		"||| / _-=> migrate-disable",	   "|||| /     delay",
	};
	bool tgid = trace_has_option(instance, TRACE_OPTION_RECORD_TGID);
	const char *flags = trace_has_option(instance, TRACE_OPTION_IRQ_INFO) ? "|||||" : "";

	if (!trace_has_option(instance, TRACE_OPTION_CONTEXT_INFO))
		return;
	trace_printf(text, "# entries-in-buffer/entries-written: %llu/%llu   #P:%u\n#\n",
		     (unsigned long long)counts.held,
		     (unsigned long long)counts.held + counts.overwritten, trace_port_cpu_count());
	for (size_t i = 0; *flags && i < TRACE_COUNT(legend); i++)
		trace_printf(text, "#%*s%s\n", tgid ? 40 : 30, "", legend[i]);
	trace_printf(text,
		     "#           TASK-PID     %sCPU#  %1s  TIMESTAMP  FUNCTION\n"
		     "#              | |         %s|   %1s     |         |\n",
		     tgid ? "  TGID    " : "", flags, tgid ? "  |       " : "", flags);
}

void trace_print_snapshot_help(struct trace_text *text, bool allocated, int cpus)
{
	trace_printf(text, "#\n# * Snapshot is %s *\n#\n# Snapshot commands:\n",
		     allocated ? "allocated" : "freed");
	if (cpus == TRACE_ALL_CPUS)
		trace_puts(text, "# echo 0 > snapshot : Frees the snapshot\n");
	trace_puts(text,
		   "# echo 1 > snapshot : Swaps it with the live buffer, allocating it first\n"
		   "# echo 2 > snapshot : Clears it, as does any larger number\n");
}

#define WRITE_LITERAL(out, literal) \
	((char *)__builtin_memcpy(out, literal, sizeof(literal) - 1) + sizeof(literal) - 1)

/* Right-aligns a task's name. It may be renamed meanwhile, so it is copied before measuring. */
static char *write_name(char *out, const char *name)
{
	char columns[NAME_COLUMNS + ESCAPED_NAME_MAX], *own = columns + NAME_COLUMNS;
	size_t length = trace_copy_run(own, name);

	__builtin_memset(columns, ' ', NAME_COLUMNS);
	if (length == TRACE_NAME_SIZE || name[length]) {
		struct trace_text escaped = trace_text_on(own, ESCAPED_NAME_MAX);

		trace_put_escaped(&escaped, name, TRACE_NAME_SIZE);
		length = escaped.length;
	}
	if (length > NAME_COLUMNS)
		return (char *)__builtin_memcpy(out, own, length) + length;
	return (char *)__builtin_memcpy(out, columns + length, NAME_COLUMNS) + NAME_COLUMNS;
}

/* In at least seven columns. */
static char *write_pid(char *out, int32_t pid)
{
	char *least_end = WRITE_LITERAL(out, "-        ") - 1;
	char *end = trace_write_unsigned(out + 1, (uint32_t)pid);

	return end > least_end ? end : least_end;
}

char *trace_write_flags(char *out, const struct trace_entry *entry)
{
	unsigned flags = entry->flags;

	*out++ = ".d"[!!(flags & TRACE_FLAG_IRQS_OFF)];
	*out++ = ".N"[!!(flags & TRACE_FLAG_NEED_RESCHED)];
	*out++ = (flags & TRACE_FLAG_NMI ? "zZ" : ".h")[!!(flags & TRACE_FLAG_HARDIRQ)];
	*out++ = ".123456789abcdef"[entry->preempt_count & 0xf];
	return WRITE_LITERAL(out, ". ");
}

static __attribute__((__noinline__)) char *write_process(char *out, int32_t pid)
{
	int32_t process = trace_process_of(pid);

	if (!process)
		return WRITE_LITERAL(out, " (-------)");
	out = trace_write_decimal(WRITE_LITERAL(out, " ("), (uint32_t)process, 7);
	return WRITE_LITERAL(out, ")");
}

_Static_assert(TRACE_CPU_LIMIT <= 100, "a CPU's number is a zero and two digits");

static void put_prefix(struct trace_text *text, const struct trace_instance *instance, unsigned cpu,
		       const struct ring_record *record)
{
	const struct trace_entry *entry = record->data;
	char spare[PREFIX_MAX];
	char *start = text->length + PREFIX_MAX <= text->size ? text->data + text->length : spare;
	char *out = write_pid(write_name(start, trace_name_of(entry->pid)), entry->pid);

	if (trace_unlikely(trace_has_option(instance, TRACE_OPTION_RECORD_TGID)))
		out = write_process(out, entry->pid);
	out = WRITE_LITERAL(trace_write_pair(WRITE_LITERAL(out, " [0"), cpu), "] ");
	out = trace_likely(trace_has_option(instance, TRACE_OPTION_IRQ_INFO))
		      ? trace_write_flags(out, entry)
		      : WRITE_LITERAL(out, " ");
	out = instance->clock->in_ns ? write_seconds(out, record->time)
				     : trace_write_decimal(out, record->time, 12);
	out = WRITE_LITERAL(out, ": ");
	if (start == spare)
		trace_put(text, spare, (size_t)(out - spare));
	else
		text->length += (size_t)(out - start);
}

static void put_label(struct trace_text *text, const struct trace_event *event)
{
	size_t start = text->length, colon = start + event->name_length;

	if (trace_unlikely(colon + 2 > text->size)) {
		trace_printf(text, "%s: ", event->name);
		return;
	}
	text->length = colon + 2;
	__builtin_memcpy(text->data + colon, ": ", 2);
	__builtin_memcpy(text->data + start, event->name, colon - start);
}

void trace_print_event(struct trace_text *text, const struct trace_entry *entry)
{
	const struct trace_event *event = trace_event_by_id(entry->type);

	if (!event) {
		trace_printf(text, "Unknown type %u", entry->type);
		return;
	}
	if (!(event->flags & TRACE_EVENT_UNLABELLED)) {
		text->offsets = false; /* sym-offset leaves an event's own format as it is */
		put_label(text, event);
	}
	/* Names come from programs, which must not be able to forge a line. */
	text->escape = true;
	/* A module's record may point to a string that went with an earlier load. */
	text->may_fault = event->tombstone != NULL;
	event->class->print(text, event, entry);
	text->may_fault = false;
	text->escape = false;
}

void trace_print_loss(struct trace_text *text, unsigned cpu, const struct ring_record *record)
{
	if (record->lost)
		trace_printf(text, "CPU:%u [LOST %llu EVENTS]\n", cpu,
			     (unsigned long long)record->lost);
}

/* A line that had to be cut still ends. */
void trace_end_line(struct trace_text *text)
{
	if (trace_unlikely(text->length >= text->size) && text->size)
		text->length = text->size - 1;
	trace_putc(text, '\n');
}

__attribute__((__flatten__)) void trace_print_record(struct trace_text *text,
						     const struct trace_instance *instance,
						     unsigned cpu, const struct ring_record *record)
{
	trace_print_loss(text, cpu, record);
	if (trace_likely(trace_has_option(instance, TRACE_OPTION_CONTEXT_INFO)))
		put_prefix(text, instance, cpu, record);
	text->offsets = trace_has_option(instance, TRACE_OPTION_SYM_OFFSET);
	trace_print_event(text, record->data);
	trace_end_line(text);
}
