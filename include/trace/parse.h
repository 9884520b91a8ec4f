/* The toolkit of every parser: a cursor over text, words, numbers, and errors with a position. */
#ifndef TRACE_PARSE_H
#define TRACE_PARSE_H

#include <trace/base.h>
TRACE_BEGIN_C

/* A piece of a command. Parsing takes from its front, so it is also the cursor. */
struct trace_span {
	const char *at;
	const char *end;
};

/* Why a command was refused. It starts as all zeros. */
struct trace_error {
	const char *cause;	   /* "" for none that error_log is to show */
	const char *at;		   /* in the command's text, or NULL for its start */
	const char *where;	   /* what refused it, if not simply the file */
	struct trace_span command; /* the part of the text that is at fault, if not all */
};

static inline struct trace_span trace_span_of(const char *string)
{
	return (struct trace_span){ string, string + trace_strlen(string) };
}

static inline size_t trace_span_length(struct trace_span span)
{
	return (size_t)(span.end - span.at);
}

static inline bool trace_span_empty(struct trace_span span)
{
	return span.at == span.end;
}

static inline bool trace_spans_equal(struct trace_span a, struct trace_span b)
{
	return trace_span_length(a) == trace_span_length(b) &&
	       (trace_span_empty(a) || !__builtin_memcmp(a.at, b.at, trace_span_length(a)));
}

static inline bool trace_is_space(char character)
{
	return character == ' ' || (character >= '\t' && character <= '\r');
}

static inline bool trace_is_digit(char character)
{
	return character >= '0' && character <= '9';
}

static inline bool trace_is_name_character(char character)
{
	return trace_is_digit(character) || character == '_' ||
	       (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z');
}

/* Notes the cause, and returns the error negated. */
static inline int trace_fail(struct trace_error *error, int number, const char *at,
			     const char *cause)
{
	error->cause = cause;
	error->at = at;
	return -number;
}

static inline int trace_refuse(struct trace_error *error, const char *at, const char *cause)
{
	return trace_fail(error, TRACE_EINVAL, at, cause);
}

bool trace_span_is(struct trace_span span, const char *string);
struct trace_span trace_trim(struct trace_span span);
void trace_skip_space(struct trace_span *cursor);

/* Takes `prefix` if the text starts with it. */
bool trace_take(struct trace_span *cursor, const char *prefix);

/* Cuts `suffix` off if the text ends with it. */
bool trace_take_suffix(struct trace_span *text, const char *suffix);

/* Takes the leading characters for which `belongs` is true, which may be none. */
struct trace_span trace_take_while(struct trace_span *cursor, bool (*belongs)(char));

/* Whether it is letters, digits and underscores, and not empty. */
bool trace_span_is_name(struct trace_span span);

/* Takes the next run of characters between white space. Returns false at the end. */
bool trace_take_word(struct trace_span *cursor, struct trace_span *word);

/* Takes all before the first `separator`, and that too. Without one, takes nothing. */
bool trace_take_until(struct trace_span *cursor, char separator, struct trace_span *before);

/* Takes all up to the next `separator` or the end. */
struct trace_span trace_take_item(struct trace_span *cursor, char separator);

/*
 * The whole of `text` as an unsigned number, with any white space around it and an optional plus.
 * Base 0 takes C's prefixes. Fails with -TRACE_EINVAL or -TRACE_ERANGE.
 */
int trace_parse_number(struct trace_span text, unsigned base, uint64_t *value,
		       struct trace_error *error);

/* The same for a switch, which is 0 or 1. */
int trace_parse_switch(struct trace_span text, bool *on, struct trace_error *error);

/* A terminated copy from trace_port_alloc(), or NULL. */
char *trace_span_copy(struct trace_span span);

TRACE_END_C
#endif
