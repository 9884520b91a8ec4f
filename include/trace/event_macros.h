/*
 * TRACE_EVENT and its kin: one definition gives an event's record, probe, fields and printer.
 *
 * Everywhere, a definition declares its tracepoint. Where CREATE_TRACE_POINTS is defined, which
 * must be in exactly one translation unit, it also makes the event. No header is read twice for
 * that.
 */
#ifndef TRACE_EVENT_MACROS_H
#define TRACE_EVENT_MACROS_H

#include <trace/print_macros.h>
#include <trace/record.h>

/* clang-format off */

#define TP_STRUCT__entry(...) __VA_ARGS__
#define TP_fast_assign(...) (__VA_ARGS__)

/*
 * Each field becomes (member, description, sizing, placing): its share of four pieces of code.
 * Sizing runs before the record is reserved and adds to __size; placing then stores __data_loc.
 */
#define __field(type, name)							\
	((type name;),								\
	 (TRACE_DESCRIBE(SCALAR, type, #type, #name, name, 0),), (), ())

#define __array(type, name, count)						\
	((type name[count];),							\
	 (TRACE_DESCRIBE(ARRAY, type, #type, #name, name, count),), (), ())

#define __dynamic_array(type, name, count)					\
	TRACE_DYNAMIC(type, #type, name, , count)

#define __string(name, source)							\
	TRACE_DYNAMIC(char, "char", name,					\
		      const char *__source_##name = trace_or_null(source);,	\
		      trace_strnlen(__source_##name, TRACE_STRING_MAX) + 1)

#define __string_len(name, source, length)					\
	TRACE_DYNAMIC(char, "char", name, const char *__source_##name = (source);, (length) + 1)

#define TRACE_DYNAMIC(type, type_name, name, prepare, count)			\
	((uint32_t __data_loc_##name;),						\
	 (TRACE_DESCRIBE(DYNAMIC, type, type_name, #name, __data_loc_##name, 0),), \
	 (prepare								\
	  const size_t __length_##name = trace_array_bytes(count, sizeof(type));	\
	  const size_t __offset_##name = trace_align(__size, _Alignof(type));	\
	  __size = __offset_##name + __length_##name;),				\
	 (REC->__data_loc_##name = (uint32_t)(__length_##name << 16 | __offset_##name);))

/* The source is the one that __string named; a second argument is accepted and not needed. */
#define __assign_str(name, ...)							\
	trace_copy_string((char *)REC + __offset_##name, __source_##name, __length_##name)

/* Plain char counts as unsigned, as it does in Linux's formats. */
#ifndef __cplusplus
#define TRACE_IS_SIGNED(type)							\
	_Generic((type)0, signed char: 1, short: 1, int: 1, long: 1, long long: 1, default: 0)
#endif

#define TRACE_DESCRIBE(field_kind, element, type_name, field_name, member, elements) \
	{ .type = type_name, .name = field_name, .offset = offsetof(__record_t, member), \
	  .size = sizeof(((__record_t *)0)->member), .count = (elements),	\
	  .kind = TRACE_FIELD_##field_kind, .is_signed = TRACE_IS_SIGNED(element) }

/*
 * TRACE_GATHER(PART, fields) is that part of every field. A macro cannot expand to itself, so two
 * take turns along the fields, and the one left over at the end is pasted into nothing.
 */
#define TRACE_GATHER(part, fields) TRACE_GATHER_END(TRACE_##part##_A fields)
#define TRACE_GATHER_END(...) TRACE_GATHER_END_(__VA_ARGS__)
#define TRACE_GATHER_END_(...) __VA_ARGS__##_END
#define TRACE_MEMBERS_A(part, b, c, d) TRACE_UNWRAP part TRACE_MEMBERS_B
#define TRACE_MEMBERS_B(part, b, c, d) TRACE_UNWRAP part TRACE_MEMBERS_A
#define TRACE_MEMBERS_A_END
#define TRACE_MEMBERS_B_END
#define TRACE_FIELDS_A(a, part, c, d) TRACE_UNWRAP part TRACE_FIELDS_B
#define TRACE_FIELDS_B(a, part, c, d) TRACE_UNWRAP part TRACE_FIELDS_A
#define TRACE_FIELDS_A_END
#define TRACE_FIELDS_B_END
#define TRACE_SIZING_A(a, b, part, d) TRACE_UNWRAP part TRACE_SIZING_B
#define TRACE_SIZING_B(a, b, part, d) TRACE_UNWRAP part TRACE_SIZING_A
#define TRACE_SIZING_A_END
#define TRACE_SIZING_B_END
#define TRACE_PLACING_A(a, b, c, part) TRACE_UNWRAP part TRACE_PLACING_B
#define TRACE_PLACING_B(a, b, c, part) TRACE_UNWRAP part TRACE_PLACING_A
#define TRACE_PLACING_A_END
#define TRACE_PLACING_B_END

/* Keeps its argument only if CREATE_TRACE_POINTS is defined, as nothing or as 1. */
#define TRACE_IF_CREATING TRACE_PASTE(TRACE_CREATING_, CREATE_TRACE_POINTS)
#define TRACE_CREATING_(...) __VA_ARGS__
#define TRACE_CREATING_1(...) __VA_ARGS__
#define TRACE_CREATING_CREATE_TRACE_POINTS(...)

/* The structure has Linux's names. The type says that a ring aligns records to four bytes. */
#define TRACE_MAKE_RECORD(class, fields)					\
	struct __attribute__((__may_alias__)) trace_event_raw_##class {		\
		struct trace_entry ent;						\
		TRACE_GATHER(MEMBERS, fields)					\
		char __data[0];							\
	};									\
	typedef struct trace_event_raw_##class trace_record_##class##_t __attribute__((__aligned__(4)));

/*
 * Defines the probe `name`, for records of a constant size that fill(record, args) completes. The
 * fast path calls nothing, and name_aside() only a handler, so neither has many registers to save.
 * All else is left to name_slowly(), which first leaves the ring if the fast path has entered it.
 */
#define TRACE_FIXED_WRITER(linkage, name, type, size, fill, proto, args)	\
	TRACE_ENTRANCE static void name##_slowly(				\
		struct trace_binding *__binding TRACE_AFTER_DATA(proto, args), struct ring *__entered) \
	{									\
		TRACE_SMALL_RECORD(__small);					\
		if (__entered)							\
			ring_commit_slowly(__entered);				\
		struct trace_slot __slot = trace_record_begin_raw(__binding, size, &__small); \
		if (!__slot.record)						\
			return;							\
		fill((type *)__slot.record TRACE_AFTER_DATA(args, args));	\
		trace_record_end(__binding, __slot, size);			\
	}									\
	TRACE_ENTRANCE static void name##_aside(struct trace_binding *__binding TRACE_AFTER_DATA(proto, args)) \
	{									\
		TRACE_SMALL_RECORD(__small);					\
		trace_port_describe((struct trace_entry *)&__small, __binding->id); \
		fill((type *)&__small TRACE_AFTER_DATA(args, args));		\
		trace_acquire(__binding->handler)(__binding, &__small, size);	\
	}									\
	TRACE_ENTRANCE linkage void name(void *__data TRACE_AFTER_DATA(proto, args)) \
	{									\
		struct trace_binding *__binding = (struct trace_binding *)__data; \
		const bool __fits = (size) <= sizeof(struct trace_small_record); \
		struct ring *__ring;						\
		void *__record;							\
		if (__fits && trace_load(__binding->slow_path)) {		\
			name##_aside(__binding TRACE_AFTER_DATA(args, args));	\
		} else if (!__fits || !trace_enter_ring(&__binding->buffers[trace_port_cpu()], &__ring)) { \
			name##_slowly(__binding TRACE_AFTER_DATA(args, args), NULL); \
		} else if (!ring_reserve_fast(__ring, size, &__record)) {	\
			name##_slowly(__binding TRACE_AFTER_DATA(args, args), __ring); \
		} else {							\
			trace_port_describe((struct trace_entry *)__record, __binding->id); \
			fill((type *)__record TRACE_AFTER_DATA(args, args));	\
			ring_commit_fast(__ring);				\
		}								\
	}

/*
 * With `restrict`, the compiler drops the zeroing of whatever the assignments overwrite. GCC forgets
 * it in a function that is always inlined.
 */
#define TRACE_MAKE_FIXED_PROBE(class, proto, args, fields, assign)		\
	TRACE_UNLISTED static inline void trace_fill_##class(trace_record_##class##_t *__restrict REC \
					     TRACE_AFTER_DATA(proto, args))	\
	{									\
		trace_record_zero(REC, sizeof(*REC));				\
		{ TRACE_UNWRAP assign; }					\
	}									\
	TRACE_FIXED_WRITER(static, trace_write_##class, trace_record_##class##_t, \
			   sizeof(trace_record_##class##_t), trace_fill_##class, proto, args)

#define TRACE_MAKE_SIZED_PROBE(class, proto, args, fields, assign)		\
	TRACE_ENTRANCE static void trace_write_##class(void *__data TRACE_AFTER_DATA(proto, args)) \
	{									\
		struct trace_binding *__binding = (struct trace_binding *)__data; \
		size_t __size = sizeof(trace_record_##class##_t);		\
		TRACE_GATHER(SIZING, fields)					\
		TRACE_SMALL_RECORD(__small);				\
		struct trace_slot __slot = trace_record_begin(__binding, __size, &__small); \
		trace_record_##class##_t *REC = (trace_record_##class##_t *)__slot.record; \
										\
		if (!REC)							\
			return;							\
		TRACE_GATHER(PLACING, fields)					\
		{ TRACE_UNWRAP assign; }					\
		trace_record_end(__binding, __slot, __size);			\
	}

/* An event with no sizing has a fixed size. */
#define TRACE_SECOND(first, second, ...) second
#define TRACE_IF_SIZED(sized, fixed, ...) TRACE_SECOND(__VA_OPT__(,) sized, fixed,)
#define TRACE_MAKE_PROBE(class, proto, args, fields, assign)			\
	TRACE_IF_SIZED(TRACE_MAKE_SIZED_PROBE, TRACE_MAKE_FIXED_PROBE,		\
		       TRACE_GATHER(SIZING, fields))(class, proto, args, fields, assign)

#define TRACE_MAKE_PRINTER(class, printk)					\
	static void trace_print_##class(struct trace_text *__text,		\
					const struct trace_event *__event, const void *__record) \
	{									\
		const trace_record_##class##_t *REC = (const trace_record_##class##_t *)__record; \
		TRACE_PRINT_SCRATCH;						\
										\
		(void)__event, (void)REC;					\
		trace_printf(__text, TRACE_UNWRAP printk);			\
	}

/* The tables are made inside a function, where descriptions can name the record __record_t. */
#define TRACE_MAKE_CLASS(class, members, printk)				\
	static __attribute__((__unused__)) const struct trace_event_class *	\
	trace_class_##class(void)						\
	{									\
		typedef trace_record_##class##_t __record_t __attribute__((__unused__)); \
		static const struct trace_field fields[] = { TRACE_GATHER(FIELDS, members) }; \
		static const struct trace_event_class description = {		\
			.fields = fields,					\
			.field_count = TRACE_COUNT(fields),			\
			.print_format = TRACE_QUOTE printk,			\
			.probe = (trace_function *)trace_write_##class,		\
			.aside = sizeof(__record_t) > sizeof(struct trace_small_record) ? NULL : \
				(trace_function *)TRACE_IF_SIZED(NULL, trace_write_##class##_aside, \
								 TRACE_GATHER(SIZING, members)), \
			.print = trace_print_##class,				\
		};								\
		return &description;						\
	}

/* Lists an event in `__trace_events`, where trace_init() finds it. */
#define TRACE_LIST_EVENT(system_name, event_name, class_function, event_flags)	\
	TRACE_BEGIN_C TRACE_IN_SECTION("__trace_events")			\
	static struct trace_definition __trace_event_##event_name = {		\
		.TRACE_CLASS = class_function,					\
		.event = { .system = system_name, .name = #event_name,		\
			   .tracepoint = &__tracepoint_##event_name, .flags = event_flags }, \
	}; TRACE_END_C extern struct tracepoint __tracepoint_##event_name

#define DECLARE_EVENT_CLASS(class, proto, args, fields, assign, printk)		\
	TRACE_IF_CREATING(TRACE_BEGIN_C						\
		TRACE_MAKE_RECORD(class, fields)			\
		TRACE_MAKE_PROBE(class, proto, args, fields, assign)		\
		TRACE_MAKE_PRINTER(class, printk)				\
		TRACE_MAKE_CLASS(class, fields, printk) TRACE_END_C)		\
	typedef void trace_class_##class##_t(void *__data TRACE_AFTER_DATA(proto, args))

#define DEFINE_EVENT(class_name, event_name, proto, args)			\
	TRACE_DECLARE_IF(event_name, proto, args, true);			\
	TRACE_IF_CREATING(							\
		DEFINE_TRACE(event_name);					\
		TRACE_LIST_EVENT(TRACE_QUOTE(TRACE_SYSTEM), event_name, trace_class_##class_name, 0);) \
	_Static_assert(__builtin_types_compatible_p(trace_probe_##event_name##_t, \
						    trace_class_##class_name##_t), \
		       "an event's prototype must be its class's")

#define TRACE_EVENT(name, proto, args, fields, assign, printk)			\
	DECLARE_EVENT_CLASS(name, proto, args, fields, assign, printk);		\
	DEFINE_EVENT(name, name, proto, args)

/* clang-format on */

#endif
