/*
 * TP_printk and the helpers used inside it.
 *
 * Its arguments serve twice: as C, to print a record, and as the text of the `print fmt:` line,
 * which tools parse. So each helper expands to a call of its own name, adding only pieces that are
 * listed in TRACE_C_ONLY_PIECES. Cutting those out of the expansion gives back what was written.
 */
#ifndef TRACE_PRINT_MACROS_H
#define TRACE_PRINT_MACROS_H

#include <trace/event.h>
TRACE_BEGIN_C

#define TRACE_PRINT_SCRATCH_SIZE 512

struct trace_value_name {
	unsigned long long value;
	const char *name;
};

/* clang-format off */

#define TP_printk(...) (__VA_ARGS__)
#define __entry REC

#define __get_str(name) __get_str(REC, REC->__data_loc_##name)
#define __get_dynamic_array(name) __get_dynamic_array(REC, REC->__data_loc_##name)
#define __get_dynamic_array_len(name) __get_dynamic_array_len(REC, REC->__data_loc_##name)
#define __print_flags(flags, delimiter, ...) \
	__print_flags(flags, delimiter, TRACE_TABLE_START __VA_ARGS__ TRACE_TABLE_END)
#define __print_symbolic(value, ...) \
	__print_symbolic(value, TRACE_TABLE_START __VA_ARGS__ TRACE_TABLE_END)
#define __print_hex(bytes, length) __print_hex(bytes, length, &__scratch)
#define __print_hex_str(bytes, length) __print_hex_str(bytes, length, &__scratch)
#define __print_array(array, count, size) __print_array(array, count, size, &__scratch)

#define TRACE_TABLE_START (const struct trace_value_name[]){
#define TRACE_TABLE_END , { 0, 0 } }, &__scratch

#define TRACE_C_ONLY_PIECES \
	"REC, REC->__data_loc_", TRACE_QUOTE(TRACE_TABLE_START) " ", " " TRACE_QUOTE(TRACE_TABLE_END), \
	", &__scratch", "&REC->__rel_loc_"

/* The buffer in which the helpers build the strings that they return. */
#define TRACE_PRINT_SCRATCH						\
	char __scratch_data[TRACE_PRINT_SCRATCH_SIZE];			\
	struct trace_text __scratch __attribute__((__unused__)) =	\
		trace_text_on(__scratch_data, sizeof(__scratch_data))

TRACE_INLINE void *(__get_dynamic_array)(const void *record, uint32_t location)
{
	return (char *)record + (location & 0xffff);
}

TRACE_INLINE char *(__get_str)(const void *record, uint32_t location)
{
	return (char *)(__get_dynamic_array)(record, location);
}

TRACE_INLINE unsigned (__get_dynamic_array_len)(const void *record, uint32_t location)
{
	(void)record;
	return location >> 16;
}

/* clang-format on */

/* The names of the set bits, then any other bits in hex. A table ends with a NULL name. */
const char *(__print_flags)(unsigned long long flags, const char *delimiter,
			    const struct trace_value_name *names, struct trace_text *scratch);

/* The value's name, or else the value in hex. */
const char *(__print_symbolic)(unsigned long long value, const struct trace_value_name *names,
			       struct trace_text *scratch);

/* As "0a ff", as "0aff", and as "{0xa,0xff}" with elements of up to 8 bytes. */
const char *(__print_hex)(const void *bytes, size_t length, struct trace_text *scratch);
const char *(__print_hex_str)(const void *bytes, size_t length, struct trace_text *scratch);
const char *(__print_array)(const void *array, size_t count, size_t size,
			    struct trace_text *scratch);

TRACE_END_C
#endif
