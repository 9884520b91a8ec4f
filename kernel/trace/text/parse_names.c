/* The part of <trace/parse.h> that takes names and their suffixes apart. */
#include <trace/parse.h>

bool trace_take_suffix(struct trace_span *text, const char *suffix)
{
	size_t length = trace_strlen(suffix);

	if (trace_span_length(*text) < length ||
	    !trace_span_is((struct trace_span){ text->end - length, text->end }, suffix))
		return false;
	text->end -= length;
	return true;
}

struct trace_span trace_take_while(struct trace_span *cursor, bool (*belongs)(char))
{
	const char *start = cursor->at;

	while (cursor->at < cursor->end && belongs(*cursor->at))
		cursor->at++;
	return (struct trace_span){ start, cursor->at };
}

bool trace_span_is_name(struct trace_span span)
{
	return !trace_span_empty(trace_take_while(&span, trace_is_name_character)) &&
	       trace_span_empty(span);
}
