#define CREATE_TRACE_POINTS
#include "support.h"
#include <trace/names.h>
#include <trace/print.h>
#include <trace/reader.h>
#include <trace/synth.h>
#include <trace/unit.h>

#define TEST_RING_KIB 64

struct trace_instance *instance;
struct trace_error error;

static char text_bytes[1 << 20];
static struct trace_text text;
static uint64_t random_state = 1;

int start_instance(void **state)
{
	static struct trace_unit unit = TRACE_UNIT_OF_IMAGE;
	static struct trace_name names[16];

	(void)state;
	if (!trace_events) {
		trace_names = (struct trace_names){ names, TRACE_COUNT(names) };
		trace_dynamic_register(&trace_synth_kind);
		if (trace_init(&unit))
			return -1;
	}
	port_cpu = 0;
	port_pid = 1;
	port_now = 1000000000;
	port_clock_step = 1000;
	port_failing_allocation = 0;
	return trace_instance_create("test", TEST_RING_KIB, &instance);
}

int stop_instance(void **state)
{
	(void)state;
	return trace_instance_destroy(instance);
}

int enable(const char *patterns)
{
	error = (struct trace_error){ 0 };
	return trace_enable_patterns(instance, trace_span_of(patterns), &error);
}

struct trace_binding *binding(const char *system, const char *name)
{
	return trace_binding_of(instance,
				trace_event_find(trace_span_of(system), trace_span_of(name)));
}

struct trace_text *fresh_text(void)
{
	text = trace_text_on(text_bytes, sizeof(text_bytes));
	return &text;
}

const char *shown(void)
{
	return trace_text_string(&text);
}

const char *read_lines(bool consuming)
{
	static struct trace_reader reader;

	fresh_text();
	trace_reader_open(&reader, instance, TRACE_ALL_CPUS,
			  consuming ? TRACE_READ_CONSUMING : TRACE_READ_LIVE);
	while (trace_reader_next(&reader, &text))
		;
	return shown();
}

const char *read_bodies(bool consuming)
{
	const char *line = read_lines(consuming);
	char *out = text_bytes;

	while (*line) {
		const char *end = strchr(line, '\n') + 1;
		const char *body = memmem(line, (size_t)(end - line), ": ", 2);

		body = body ? body + 2 : line;
		memmove(out, body, (size_t)(end - body));
		out += end - body;
		line = end;
	}
	*out = '\0';
	return text_bytes;
}

void random_seed(uint64_t seed)
{
	random_state = seed;
}

/* Knuth's MMIX generator, whose high bits are good. */
uint32_t random_below(uint32_t limit)
{
	random_state = random_state * 6364136223846793005u + 1442695040888963407u;
	return (uint32_t)(random_state >> 32) % limit;
}
