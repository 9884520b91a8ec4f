/* Text output into a bounded buffer. Context: any. */
#ifndef TRACE_TEXT_H
#define TRACE_TEXT_H

#include <stdarg.h>
#include <trace/base.h>
TRACE_BEGIN_C

/*
 * Text being built; it has no terminating NUL. What does not fit is cut but still counted in
 * `length`, so a pass with no room measures.
 */
struct trace_text {
	char *data;
	size_t size;
	size_t length;
	bool escape;	    /* %s escapes control characters */
	bool strict;	    /* markers are escaped too; Linux's files show them as written */
	bool may_fault;	    /* %s may be given an address that cannot be read */
	bool offsets;	    /* %ps prints as %pS */
	size_t record_size; /* of the record that a reader is printing */
};

static inline struct trace_text trace_text_on(char *data, size_t size)
{
	return (struct trace_text){ .data = data, .size = size };
}

static inline void trace_putc(struct trace_text *text, char character)
{
	if (trace_likely(text->length++ < text->size))
		text->data[text->length - 1] = character;
}

void trace_put(struct trace_text *text, const char *bytes, size_t length);
void trace_puts(struct trace_text *text, const char *string);

/* Stops at `stop` or at the end, and returns where that was. */
const char *trace_put_until(struct trace_text *text, const char *string, char stop);

void trace_pad(struct trace_text *text, char filler, ptrdiff_t count);

/* At most `limit` characters, with control characters as \n, \t, \r or \xNN. */
void trace_put_escaped(struct trace_text *text, const char *string, size_t limit);

/* For a caller that has made sure of the room. They return the end of what they wrote. */

#define TRACE_DECIMAL_MAX 20 /* digits */

extern const char trace_digit_pairs[];

/* `value` is below 100. */
static inline char *trace_write_pair(char *out, size_t value)
{
	__builtin_memcpy(out, &trace_digit_pairs[2 * value], 2);
	return out + 2;
}

/* Right-aligned in at least `width` columns. */
char *trace_write_decimal(char *out, uint64_t value, int width);

static inline char *trace_write_unsigned(char *out, uint32_t value)
{
	if (value >= 10)
		return value < 100 ? trace_write_pair(out, value)
				   : trace_write_decimal(out, value, 0);
	*out = (char)('0' + value);
	return out + 1;
}

static inline bool trace_is_control(char character)
{
	return (unsigned char)character < ' ' || character == '\x7f';
}

#define TRACE_RUN_MAX 16

extern const bool trace_ends_run[256];

/* Copies up to TRACE_RUN_MAX bytes, and counts those before a control character, a NUL or a %. */
TRACE_INLINE size_t trace_copy_run(char *out, const char *string)
{
#pragma GCC unroll 16
	for (size_t count = 0; count < TRACE_RUN_MAX; count++) {
		if (trace_ends_run[(unsigned char)(out[count] = string[count])])
			return count;
	}
	return TRACE_RUN_MAX;
}

/* Terminates the text, cutting it if need be. It must have room for at least the NUL. */
const char *trace_text_string(struct trace_text *text);

/*
 * C's printf without floating point. %p prints all of a pointer's digits, %ps the name of the
 * symbol that it points into, and %pS that name with +offset/size.
 */
TRACE_PRINTF(2, 3) void trace_printf(struct trace_text *text, const char *format, ...);
TRACE_PRINTF(2, 0) void trace_vprintf(struct trace_text *text, const char *format, va_list list);
TRACE_PRINTF(3, 4) int trace_snprintf(char *buffer, size_t size, const char *format, ...);
TRACE_PRINTF(3, 0) int trace_vsnprintf(char *buffer, size_t size, const char *format, va_list list);

TRACE_END_C
#endif
