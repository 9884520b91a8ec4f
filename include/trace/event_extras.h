/*
 * The less common of Linux's event macros: conditions, more kinds of field and more printers.
 * They need no code beyond this header.
 */

/* For <trace/define_trace.h>: the header that includes this one is making its events now. */
#ifdef CREATE_TRACE_POINTS
#define TRACE_HEADER_MADE
#endif

#ifndef TRACE_EVENT_EXTRAS_H
#define TRACE_EVENT_EXTRAS_H

#include <trace/tracepoint.h>
TRACE_BEGIN_C

#define TRACE_VSTRING_MAX 512 /* with its NUL */
#define TRACE_CPUMASK_BITS 64

/* clang-format off */

/* Events. */

#define TP_CONDITION(...) (__VA_ARGS__)
#define PARAMS(...) __VA_ARGS__

#define DECLARE_TRACE_CONDITION(name, proto, args, condition) \
	TRACE_DECLARE_IF(name, proto, args, condition)

/* `maker` gives the class, and `definition` defines the tracepoint. The pointer checks the types. */
#define TRACE_EVENT_OF(class_name, maker, name, proto, args, condition, definition) \
	TRACE_DECLARE_IF(name, proto, args, condition);				\
	TRACE_IF_CREATING(							\
		definition;							\
		static trace_class_##class_name##_t *const __trace_same_prototype_##name \
			__attribute__((__unused__)) = (trace_probe_##name##_t *)0; \
		TRACE_LIST_EVENT(TRACE_QUOTE(TRACE_SYSTEM), name, trace_class_##maker, 0);) \
	extern struct tracepoint __tracepoint_##name

#define DEFINE_EVENT_CONDITION(class_name, name, proto, args, condition) \
	TRACE_EVENT_OF(class_name, class_name, name, proto, args, condition, DEFINE_TRACE(name))

#define TRACE_EVENT_CONDITION(name, proto, args, condition, fields, assign, printk) \
	DECLARE_EVENT_CLASS(name, proto, args, fields, assign, printk);		\
	DEFINE_EVENT_CONDITION(name, name, proto, args, condition)

/* The event gets a copy of its class, with another printer. */
#define DEFINE_EVENT_PRINT(class_name, name, proto, args, printk)		\
	TRACE_IF_CREATING(							\
		typedef trace_record_##class_name##_t trace_record_reprinted_##name##_t; \
		TRACE_BEGIN_C TRACE_MAKE_PRINTER(reprinted_##name, printk) TRACE_END_C \
		static const struct trace_event_class *trace_class_reprinted_##name(void) \
		{								\
			static struct trace_event_class description;		\
										\
			description = *trace_class_##class_name();		\
			description.print_format = TRACE_QUOTE printk;		\
			description.print = trace_print_reprinted_##name;	\
			return &description;					\
		})								\
	TRACE_EVENT_OF(class_name, reprinted_##name, name, proto, args, true, DEFINE_TRACE(name))

/* Fields. <trace/event_macros.h> explains their four parts. */

#define __field_ext(type, name, filter_type) __field(type, name)
#define __field_struct(type, name) \
	((type name;), (TRACE_DESCRIBE(SCALAR, char, #type, #name, name, 0),), (), ())

#define __vstring(name, format, list) \
	TRACE_DYNAMIC(char, "char", name, , trace_vstring(NULL, 0, format, list))
#define __assign_vstr(name, format, list) \
	trace_vstring((char *)REC + __offset_##name, __length_##name, format, list)

#define TRACE_LONGS(bits) (((size_t)(bits) + 8 * sizeof(long) - 1) / (8 * sizeof(long)))

#define __bitmask(name, bits) \
	TRACE_DYNAMIC(unsigned long, "unsigned long", name, , TRACE_LONGS(bits))
#define __cpumask(name) \
	TRACE_DYNAMIC(unsigned long, "cpumask_t", name, , TRACE_LONGS(TRACE_CPUMASK_BITS))
#define __assign_bitmask(name, source, bits) \
	trace_copy_bits((char *)REC + __offset_##name, __length_##name, source, bits)
#define __assign_cpumask(name, source) __assign_bitmask(name, source, TRACE_CPUMASK_BITS)

/* As TRACE_DYNAMIC, but the offset counts from the end of the field. Tools know its second name. */
#define TRACE_RELATIVE(type, type_name, name, prepare, count)			\
	((union { uint32_t __rel_loc_##name, name; };),				\
	 (TRACE_DESCRIBE(RELATIVE, type, type_name, #name, __rel_loc_##name, 0),), \
	 (prepare								\
	  const size_t __length_##name = trace_array_bytes(count, sizeof(type));	\
	  const size_t __offset_##name = trace_align(__size, __alignof__(type));	\
	  __size = __offset_##name + __length_##name;),				\
	 (REC->__rel_loc_##name = (uint32_t)(__length_##name << 16 |		\
		(__offset_##name - (size_t)((char *)(&REC->__rel_loc_##name + 1) - (char *)REC)));))

#define __rel_dynamic_array(type, name, count) TRACE_RELATIVE(type, #type, name, , count)
#define __rel_string(name, source)						\
	TRACE_RELATIVE(char, "char", name,					\
		       const char *__source_##name = trace_or_null(source);,	\
		       trace_strnlen(__source_##name, TRACE_STRING_MAX) + 1)
#define __rel_string_len(name, source, length) \
	TRACE_RELATIVE(char, "char", name, const char *__source_##name = (source);, (length) + 1)
#define __rel_bitmask(name, bits) \
	TRACE_RELATIVE(unsigned long, "unsigned long", name, , TRACE_LONGS(bits))
#define __rel_cpumask(name) \
	TRACE_RELATIVE(unsigned long, "cpumask_t", name, , TRACE_LONGS(TRACE_CPUMASK_BITS))
#define __assign_rel_str __assign_str
#define __assign_rel_bitmask __assign_bitmask
#define __assign_rel_cpumask __assign_cpumask

/* Printers. <trace/print_macros.h> explains why each expands to its own name. */

#define __get_rel_dynamic_array(name) __get_rel_dynamic_array(&REC->__rel_loc_##name)
#define __get_rel_str(name) __get_rel_str(&REC->__rel_loc_##name)
#define __get_bitmask(name) __get_bitmask(REC, REC->__data_loc_##name, &__scratch)
#define __get_cpumask(name) __get_cpumask(REC, REC->__data_loc_##name, &__scratch)
#define __get_rel_bitmask(name) __get_rel_bitmask(&REC->__rel_loc_##name, &__scratch)
#define __get_rel_cpumask(name) __get_rel_cpumask(&REC->__rel_loc_##name, &__scratch)
#define __print_hex_dump(...) __print_hex_dump(__VA_ARGS__, &__scratch)

/* These become what tools can parse. libtraceevent 1.7 crashes on the first by its own name. */
#define __get_rel_dynamic_array_len(name) (REC->name >> 16)
#define __print_flags_u64 __print_flags
#define __print_symbolic_u64 __print_symbolic
#define __print_dynamic_array(name, size) \
	__print_array(__get_dynamic_array(name), __get_dynamic_array_len(name) / size, size)
#define __print_ns_to_secs(ns) ((ns) / 1000000000ULL)
#define __print_ns_without_secs(ns) ((unsigned int)((ns) % 1000000000ULL))

enum { DUMP_PREFIX_NONE, DUMP_PREFIX_ADDRESS, DUMP_PREFIX_OFFSET };

/* Gives the size that the string needs. It leaves the list unread, for the next call. */
TRACE_UNLISTED static inline size_t trace_vstring(char *to, size_t size, const char *format,
						  va_list *list)
{
	va_list copy;
	size_t length;

	va_copy(copy, *list);
	length = (size_t)trace_vsnprintf(to, size, format, copy);
	va_end(copy);
	return length < TRACE_VSTRING_MAX ? length + 1 : TRACE_VSTRING_MAX;
}

/* As on Linux, it copies whole longs. */
TRACE_INLINE void trace_copy_bits(char *to, size_t room, const void *from, size_t bits)
{
	size_t size = TRACE_LONGS(bits) * sizeof(long);

	__builtin_memcpy(to, from, size < room ? size : room);
}

/* Ends the string that a printer began at `start`, cutting it if need be. */
static inline const char *trace_end_scratch(struct trace_text *scratch, size_t start)
{
	trace_putc(scratch, '\0');
	scratch->data[scratch->size - 1] = '\0';
	return start < scratch->size ? scratch->data + start : "";
}

/* As "00000000,0000000f". */
static inline const char *trace_print_bits(const char *bytes, size_t size,
					   struct trace_text *scratch)
{
	size_t start = scratch->length;

	for (size_t i = size / sizeof(uint32_t); i--;) {
		uint32_t word;

		__builtin_memcpy(&word, bytes + i * sizeof(word), sizeof(word));
		trace_printf(scratch, "%08x%s", (unsigned)word, i ? "," : "");
	}
	return trace_end_scratch(scratch, start);
}

TRACE_INLINE void *(__get_rel_dynamic_array)(const uint32_t *location)
{
	return (char *)(location + 1) + (*location & 0xffff);
}

TRACE_INLINE char *(__get_rel_str)(const uint32_t *location)
{
	return (char *)(__get_rel_dynamic_array)(location);
}

static inline const char *(__get_bitmask)(const void *record, uint32_t location,
					  struct trace_text *scratch)
{
	return trace_print_bits((__get_str)(record, location), location >> 16, scratch);
}

static inline const char *(__get_cpumask)(const void *record, uint32_t location,
					  struct trace_text *scratch)
{
	return (__get_bitmask)(record, location, scratch);
}

static inline const char *(__get_rel_bitmask)(const uint32_t *location, struct trace_text *scratch)
{
	return trace_print_bits((__get_rel_str)(location), *location >> 16, scratch);
}

static inline const char *(__get_rel_cpumask)(const uint32_t *location, struct trace_text *scratch)
{
	return (__get_rel_bitmask)(location, scratch);
}

/* One row of a dump: `length` bytes as numbers of `group` bytes, or singly if they do not divide. */
static inline void trace_dump_row(struct trace_text *text, const uint8_t *bytes, size_t length,
				  size_t row, size_t group, bool ascii)
{
	size_t start = text->length;

	if ((group != 2 && group != 4 && group != 8) || length % group)
		group = 1;
	for (size_t i = 0; i < length; i += group) {
		unsigned long long number = 0;

		__builtin_memcpy(&number, bytes + i, group);
		trace_printf(text, "%s%0*llx", i ? " " : "", (int)(2 * group), number);
	}
	while (ascii && text->length - start < 2 * row + row / group + 1)
		trace_putc(text, ' ');
	for (size_t i = 0; ascii && i < length; i++)
		trace_putc(text, bytes[i] >= ' ' && bytes[i] <= '~' ? (char)bytes[i] : '.');
	trace_putc(text, '\n');
}

static inline const char *(__print_hex_dump)(const char *prefix, int prefix_type, int row_size,
					     int group, const void *buffer, size_t length,
					     bool ascii, struct trace_text *scratch)
{
	const uint8_t *bytes = (const uint8_t *)buffer;
	size_t start = scratch->length, row = row_size == 32 ? 32 : 16;

	trace_putc(scratch, '\n');
	for (size_t at = 0; at < length; at += row) {
		trace_printf(scratch, "%s", prefix);
		if (prefix_type == DUMP_PREFIX_ADDRESS)
			trace_printf(scratch, "%p: ", (const void *)(bytes + at));
		else if (prefix_type == DUMP_PREFIX_OFFSET)
			trace_printf(scratch, "%08zx: ", at);
		trace_dump_row(scratch, bytes + at, length - at < row ? length - at : row, row,
			       (size_t)group, ascii);
	}
	return trace_end_scratch(scratch, start);
}

/* clang-format on */

TRACE_END_C
#endif
