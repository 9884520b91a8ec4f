/* Reading a record's fields by their descriptions. Context: any. */
#ifndef TRACE_FIELD_H
#define TRACE_FIELD_H

#include <trace/event.h>

static inline bool trace_field_is_number(const struct trace_field *field)
{
	return field->kind == TRACE_FIELD_SCALAR && field->size <= sizeof(uint64_t) &&
	       !(field->size & (field->size - 1));
}

/* An array of char, fixed or dynamic. */
static inline bool trace_field_is_string(const struct trace_field *field)
{
	return field->kind != TRACE_FIELD_SCALAR && !trace_strcmp(field->type, "char");
}

#define TRACE_READ_AS(type, at)                                \
	({                                                     \
		type value_;                                   \
		__builtin_memcpy(&value_, at, sizeof(value_)); \
		(uint64_t) value_;                             \
	})

/* Widened with zeros or with its sign. */
static inline uint64_t trace_field_number(const struct trace_field *field, const void *record)
{
	const char *at = (const char *)record + field->offset;

	switch (field->size) {
	case sizeof(uint8_t):
		return field->is_signed ? TRACE_READ_AS(int8_t, at) : TRACE_READ_AS(uint8_t, at);
	case sizeof(uint16_t):
		return field->is_signed ? TRACE_READ_AS(int16_t, at) : TRACE_READ_AS(uint16_t, at);
	case sizeof(uint32_t):
		return field->is_signed ? TRACE_READ_AS(int32_t, at) : TRACE_READ_AS(uint32_t, at);
	default:
		return TRACE_READ_AS(uint64_t, at);
	}
}

/* Where any field's bytes are, in a record of `size` bytes. A string ends at its first NUL. */
static inline struct trace_span trace_field_bytes(const struct trace_field *field,
						  const void *record, size_t size)
{
	size_t offset = field->offset;
	size_t length = field->size ? field->size : size - offset;

	if (field->kind >= TRACE_FIELD_DYNAMIC) {
		uint64_t location = TRACE_READ_AS(uint32_t, (const char *)record + offset);

		offset = (location & 0xffff) +
			 (field->kind == TRACE_FIELD_RELATIVE ? offset + field->size : 0);
		length = location >> 16;
	}
	return (struct trace_span){ (const char *)record + offset,
				    (const char *)record + offset + length };
}

#endif
