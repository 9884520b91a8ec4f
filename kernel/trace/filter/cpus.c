/* The list in CPUS{...}: items such as 3, 0-N, all and 0-7:2/4, between commas or spaces. */
#include "program.h"

#define DECIMAL 10

static bool parse_decimal(struct trace_span text, uint64_t *value)
{
	struct trace_error unused;

	if (trace_span_is(text, "N")) {
		*value = trace_port_cpu_count() - 1;
		return true;
	}
	return !trace_parse_number(text, DECIMAL, value, &unused);
}

static bool parse_range(struct trace_span text, uint64_t *first, uint64_t *last)
{
	struct trace_span start = text;

	if (trace_span_is(text, "all")) {
		*first = 0;
		*last = trace_port_cpu_count() - 1;
		return true;
	}
	trace_take_until(&text, '-', &start);
	return parse_decimal(start, first) && parse_decimal(text, last) && *first <= *last &&
	       *last < trace_port_cpu_count();
}

/* RANGE:USED/GROUP is the first USED of every GROUP in the range. */
static bool add_item(struct trace_span item, uint64_t *cpus)
{
	struct trace_span range = item;
	uint64_t first, last, used = 1, group = 1;

	if (trace_take_until(&item, ':', &range) &&
	    !(parse_decimal(trace_take_item(&item, '/'), &used) && parse_decimal(item, &group)))
		return false;
	if (!parse_range(range, &first, &last) || !group || used > group)
		return false;
	for (uint64_t cpu = first; cpu <= last; cpu++)
		*cpus |= (uint64_t)((cpu - first) % group < used) << cpu;
	return true;
}

bool filter_parse_cpus(struct trace_span list, uint64_t *cpus)
{
	struct trace_span items, item;

	if (trace_span_empty(list))
		return false;
	*cpus = 0;
	while (trace_take_word(&list, &items)) {
		while (!trace_span_empty(items)) {
			item = trace_take_item(&items, ',');
			if (!trace_span_empty(item) && !add_item(item, cpus))
				return false;
		}
	}
	return true;
}
