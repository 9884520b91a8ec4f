#include "tracing.h"
#include <trace/hist.h>
#include <trace/reader.h>
#include <trace/synth.h>

#define RING_KIB 8
#define FAILURE_DIGITS 2

#define CREATE_TRACE_POINTS
#undef TRACE_SYSTEM
#define TRACE_SYSTEM other

/* clang-format off */

/* The kinds of field that the host tests' events lack. */
TRACE_EVENT(widths,
	TP_PROTO(int64_t value, const char *pointer),
	TP_ARGS(value, pointer),
	TP_STRUCT__entry(
		__field(int8_t, s8)
		__field(uint16_t, u16)
		__field(uint32_t, u32)
		__field(int64_t, value)
		__field(const char *, pointer)
		__array(char, full, 3)
		__array(unsigned long, words, 2)
		__array(char, wide, 300)
	),
	TP_fast_assign(
		__entry->s8 = (int8_t)value;
		__entry->u16 = (uint16_t)value;
		__entry->u32 = (uint32_t)value;
		__entry->value = value;
		__entry->pointer = pointer;
		memset(__entry->full, 'a', sizeof(__entry->full));
		memset(__entry->words, (uint8_t)value, sizeof(__entry->words));
		memset(__entry->wide, (uint8_t)value, sizeof(__entry->wide));
	),
	TP_printk("value=%ld", __entry->value)
);

/* clang-format on */

static char long_name[2 * TRACE_SYNTH_STRING_MAX];

static const struct {
	int64_t value;
	int32_t pid;
	const char *name, *pointer;
} samples[SAMPLES] = {
	{ 0, 1, "", NULL },
	{ PORT_SYMBOL_START + 1, 1, "abc", "abc" },
	{ -1, 2, long_name, long_name },
	{ INT64_MIN, 0, "a\n\xff*", "" },
};

void tracing_start(void)
{
	if (!trace_events)
		PROMISE(!start_instance(NULL) && !stop_instance(NULL));
	memset(long_name, 'a', sizeof(long_name) - 1);
	port_now = 0;
	PROMISE(!trace_instance_create("fuzz", RING_KIB, &instance));
}

void tracing_stop(void)
{
	PROMISE(!trace_instance_destroy(instance));
	PROMISE(!trace_dynamic_remove_all(NULL, &error));
}

void tracing_fire(unsigned sample)
{
	static const short list[SAMPLES] = { 1, -1, 3 };
	int64_t value = samples[sample].value;

	port_cpu = sample % PORT_CPUS;
	port_pid = samples[sample].pid;
	trace_first((int)value);
	trace_everything(samples[sample].name, value, list, sample);
	trace_widths(value, samples[sample].pointer);
	trace_second((int)(value / 2));
}

void tracing_print(void)
{
	static struct trace_reader reader;

	read_lines(true);
	trace_reader_open(&reader, instance, TRACE_ALL_CPUS, TRACE_READ_SNAPSHOT);
	while (trace_reader_next(&reader, fresh_text()))
		;
	trace_for_each(event, trace_events)
		PROMISE(!trace_hist_show(fresh_text(), trace_binding_of(instance, event)));
	trace_error_log_show(fresh_text(), &instance->errors);
}

static char *settings(void)
{
	struct trace_text *text = fresh_text();

	trace_synth_show(text);
	trace_for_each(event, trace_events) {
		const struct trace_binding *each = trace_binding_of(instance, event);

		trace_printf(text, "%s: %d %u\n", event->name, each->enabled, each->holds);
		if (each->filter)
			trace_filter_show(text, each);
		if (each->triggers)
			trace_trigger_show(text, each);
	}
	return strdup(shown());
}

static unsigned take_failing_allocation(struct trace_span *text)
{
	struct trace_span rest = *text, digits;
	uint64_t number;

	if (!trace_take(&rest, "%") || !trace_take_until(&rest, ' ', &digits) ||
	    trace_span_length(digits) > FAILURE_DIGITS ||
	    trace_parse_number(digits, 10, &number, &error))
		return 0;
	*text = rest;
	return number;
}

static void judge_refusal(int err, struct trace_span text, const char *before)
{
	char *after = settings();

	if (strcmp(before, after) != 0)
		fuzz_fail("a refusal changed\n%sto\n%s", before, after);
	free(after);
	if (err == -TRACE_ENOMEM)
		return;
	PROMISE(err < 0 && error.cause);
	/* As on Linux, a filter's caret may stand one past its end. */
	PROMISE(!error.at || (error.at >= text.at && error.at <= text.end + 1));
	trace_error_log_add(&instance->errors, "fuzz", text, &error);
}

bool tracing_write(tracing_store *store, struct trace_span text)
{
	char *before = settings();
	int err;

	port_failing_allocation = take_failing_allocation(&text);
	text = fuzz_copy(text);
	error = (struct trace_error){ 0 };
	err = store(text);
	port_failing_allocation = 0;
	if (err)
		judge_refusal(err, text, before);
	fuzz_release(text);
	free(before);
	return !err;
}
