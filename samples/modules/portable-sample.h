/* Events written as for Linux, with the less common macros. They appear under events/depot. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM depot

#if !defined(PORTABLE_SAMPLE_H) || defined(TRACE_HEADER_MULTI_READ)
#define PORTABLE_SAMPLE_H

#include <linux/tracepoint.h>

/* The header is read more than once, so types need a guard of their own. */
#ifndef PORTABLE_SAMPLE_TYPES
#define PORTABLE_SAMPLE_TYPES
enum parcel_state {
	PARCEL_WAITING,
	PARCEL_SENT
};

struct parcel_size {
	u16 width, height, depth;
};

int depot_watched(void);
void depot_unwatched(void);
#endif

/* clang-format off */

/* Tools read TP_printk as text, so these tell the kernel to put numbers there. */
TRACE_DEFINE_ENUM(PARCEL_WAITING);
TRACE_DEFINE_ENUM(PARCEL_SENT);
TRACE_DEFINE_SIZEOF(u16);

/* A tracepoint with no event, for probes alone. */
DECLARE_TRACE(depot_open, TP_PROTO(struct task_struct *task), TP_ARGS(task));

DECLARE_EVENT_CLASS(parcel,
	TP_PROTO(int number, enum parcel_state state),
	TP_ARGS(number, state),
	TP_STRUCT__entry(
		__field(int, number)
		__field(int, state)
		__array(u16, grams, 2)
		__field_struct(struct parcel_size, size)
	),
	TP_fast_assign(
		__entry->number = number;
		__entry->state = state;
		__entry->grams[0] = 16;
		__entry->grams[1] = 32;
		__entry->size = (struct parcel_size){ 1, 2, 3 };
	),
	TP_printk("number=%d state=%s grams=%s", __entry->number,
		__print_symbolic(__entry->state,
			{ PARCEL_WAITING, "PARCEL_WAITING" }, { PARCEL_SENT, "PARCEL_SENT" }),
		__print_array(__entry->grams, 2, sizeof(u16)))
);

/* Fires only if the condition holds, which is tested only while the event is on. */
DEFINE_EVENT_CONDITION(parcel, parcel_odd,
	TP_PROTO(int number, enum parcel_state state),
	TP_ARGS(number, state),
	TP_CONDITION(number % 2)
);

/* The same record, printed another way. */
DEFINE_EVENT_PRINT(parcel, parcel_brief,
	TP_PROTO(int number, enum parcel_state state),
	TP_ARGS(number, state),
	TP_printk("#%d %s", __entry->number, __entry->state == PARCEL_SENT ? "sent" : "waiting")
);

/* The two functions run when it gets its first user, and when it loses its last. */
TRACE_EVENT_FN(depot_note,
	TP_PROTO(const struct cpumask *cpus, const char *format, va_list *arguments),
	TP_ARGS(cpus, format, arguments),
	TP_STRUCT__entry(
		__bitmask(bits, num_possible_cpus())
		__cpumask(cpus)
		__vstring(text, format, arguments)
	),
	TP_fast_assign(
		__assign_bitmask(bits, cpumask_bits(cpus), num_possible_cpus());
		__assign_cpumask(cpus, cpumask_bits(cpus));
		__assign_vstr(text, format, arguments);
	),
	TP_printk("%s bits=%s cpus=%s", __get_str(text), __get_bitmask(bits), __get_cpumask(cpus)),
	depot_watched, depot_unwatched
);

/* These fields' offsets count from the field, and not from the record's start. */
TRACE_EVENT(depot_label,
	TP_PROTO(const char *town, const struct cpumask *cpus, unsigned long long ns),
	TP_ARGS(town, cpus, ns),
	TP_STRUCT__entry(
		__field(unsigned long long, ns)
		__rel_cpumask(cpus)
		__rel_dynamic_array(u8, code, 2)
		__rel_string(town, town)
	),
	TP_fast_assign(
		__entry->ns = ns;
		__assign_rel_cpumask(cpus, cpumask_bits(cpus));
		memcpy(__get_rel_dynamic_array(code), "\x0a\xff", 2);
		__assign_rel_str(town);
	),
	TP_printk("town=%s code=%s cpus=%s due=%llu.%09u", __get_rel_str(town),
		__print_hex(__get_rel_dynamic_array(code), __get_rel_dynamic_array_len(code)),
		__get_rel_cpumask(cpus),
		__print_ns_to_secs(__entry->ns), __print_ns_without_secs(__entry->ns))
);

TRACE_EVENT_CONDITION(depot_scan,
	TP_PROTO(const char *bytes, size_t length),
	TP_ARGS(bytes, length),
	TP_CONDITION(length),
	TP_STRUCT__entry(__dynamic_array(u8, bytes, length)),
	TP_fast_assign(memcpy(__get_dynamic_array(bytes), bytes, length);),
	TP_printk("%s", __print_hex_dump("", DUMP_PREFIX_OFFSET, 16, 2, __get_dynamic_array(bytes),
		__get_dynamic_array_len(bytes), true))
);

/* clang-format on */

#endif

/* Outside the guard: where this file is, so that it can be read again. */
#undef TRACE_INCLUDE_PATH
#undef TRACE_INCLUDE_FILE
/* clang-format off */
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE portable-sample
/* clang-format on */
#include <trace/define_trace.h>
