/* Events that C and C++ both define, to be compared. */
#ifndef SHARED_H
#define SHARED_H

#include <trace/event_extras.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM shared

struct point {
	short x, y;
};

/* clang-format off */
TRACE_EVENT(plain,
	TP_PROTO(int number),
	TP_ARGS(number),
	TP_STRUCT__entry(
		__field(int, number)
		__field(char, letter)
		__field(bool, odd)
		__field(long long, wide)
		__field(const void *, pointer)
		__array(short, pair, 2)
	),
	TP_fast_assign(
		__entry->number = number;
		__entry->letter = 'a';
		__entry->odd = number & 1;
		__entry->wide = -number;
		__entry->pair[1] = 7;
	),
	TP_printk("%d %s %s %s", __entry->number,
		  __print_symbolic(__entry->wide, { -1, "minus one" }, { 0, "zero" }),
		  __print_flags(__entry->number, "|", { 1, "A" }, { 2, "B" }),
		  __print_array(__entry->pair, 2, sizeof(short)))
);

DECLARE_EVENT_CLASS(sized,
	TP_PROTO(const char *text, size_t length),
	TP_ARGS(text, length),
	TP_STRUCT__entry(
		__string(text, text)
		__string_len(start, text, length)
		__dynamic_array(uint8_t, bytes, length)
	),
	TP_fast_assign(
		__assign_str(text);
		__assign_str(start);
		__builtin_memcpy(__get_dynamic_array(bytes), text, length);
	),
	TP_printk("%s %s %s", __get_str(text), __get_str(start),
		  __print_hex(__get_dynamic_array(bytes), __get_dynamic_array_len(bytes)))
);

DEFINE_EVENT(sized, word, TP_PROTO(const char *text, size_t length), TP_ARGS(text, length));

TRACE_EVENT(empty, TP_PROTO(void), TP_ARGS(), TP_STRUCT__entry(), TP_fast_assign(),
	TP_printk("%s", "nothing")
);

DEFINE_EVENT_PRINT(sized, reprinted, TP_PROTO(const char *text, size_t length), TP_ARGS(text, length),
	TP_printk("%s %s", __print_symbolic(__get_dynamic_array_len(bytes), { -1, "?" }, { 1, "one" }),
		  __print_dynamic_array(bytes, 1))
);

TRACE_EVENT_CONDITION(extras,
	TP_PROTO(unsigned long bits, const char *format, va_list *list),
	TP_ARGS(bits, format, list),
	TP_CONDITION(bits),
	TP_STRUCT__entry(
		__field_struct(struct point, point)
		__vstring(message, format, list)
		__bitmask(mask, 8)
		__rel_string(format, format)
		__rel_cpumask(cpus)
	),
	TP_fast_assign(
		__entry->point.y = 3;
		__assign_vstr(message, format, list);
		__assign_bitmask(mask, &bits, 8);
		__assign_rel_str(format);
		__assign_rel_cpumask(cpus, &bits);
	),
	TP_printk("%d %s %s %s %s", __entry->point.y, __get_str(message), __get_bitmask(mask),
		  __get_rel_str(format), __get_rel_cpumask(cpus))
);
/* clang-format on */

#endif
