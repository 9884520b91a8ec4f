/* The last records, for a panic. No lock is taken: its holder may be stopped. */
#include <kernel/printk.h>
#include <kernel/smp.h>
#include <kernel/tracing.h>
#include <trace/parse.h>
#include <trace/print.h>
#include <trace/reader.h>

#define PANIC_RECORDS 20

static void dump_instance(struct trace_instance *instance)
{
	static struct trace_reader reader;
	static char line[TRACE_LINE_MAX];
	struct trace_text text = trace_text_on(line, sizeof(line));

	text.strict = true;
	/* A ring that was stopped in the middle of a resize is inconsistent. */
	for_each_cpu(cpu) {
		if (instance->buffers[cpu].flags & TRACE_BUFFER_MOVING) {
			pr_emerg("No trace records: a buffer was being resized");
			return;
		}
	}
	pr_emerg("Last trace records%s%s:%s", *instance->name ? " of " : "", instance->name,
		 trace_count(instance, TRACE_ALL_CPUS).held ? "" : " none");
	trace_reader_open(&reader, instance, TRACE_ALL_CPUS, TRACE_READ_LIVE);
	trace_reader_seek_last(&reader, PANIC_RECORDS);
	for (; trace_reader_next(&reader, &text); text.length = 0) {
		struct trace_span rest = { line, line + text.length };

		while (!trace_span_empty(rest)) {
			struct trace_span part = trace_take_item(&rest, '\n');

			pr_emerg("%.*s", (int)trace_span_length(part), part.at);
		}
	}
}

/* Once only: if the list is damaged, the panic over that must get further. */
__notrace void tracing_stop(void)
{
	static bool begun;

	if (!__atomic_exchange_n(&begun, true, __ATOMIC_RELAXED))
		trace_for_each(instance, trace_instances)
			trace_set_recording(instance, false);
}

void tracing_dump_last(void)
{
	trace_for_each(instance, trace_instances)
		dump_instance(instance);
}
