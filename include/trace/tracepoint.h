/*
 * Tracepoints: named places in the code that call whatever probes are attached to them.
 * A tracepoint knows its sites and its probes, nothing else.
 */
#ifndef TRACE_TRACEPOINT_H
#define TRACE_TRACEPOINT_H

#include <trace/probe.h>

#define TP_PROTO(...) (__VA_ARGS__)
#define TP_ARGS(...) (__VA_ARGS__)

#ifdef __clang__ /* which has the first attribute only for functions, and lacks the second */
#define TRACE_COLD_LABEL
#define TRACE_NO_CLONE
#else
#define TRACE_COLD_LABEL __attribute__((__cold__))
#define TRACE_NO_CLONE __attribute__((__noclone__))
#endif

/* Evaluates to whether `tracepoint` has probes. It is a site: a no-op while there are none. */
#ifdef TRACE_WITHOUT_SITES /* a build in which nothing fires, to measure what sites cost */
#define trace_site_on(tracepoint) ((void)&(tracepoint), false)
#elif defined(TRACE_PORT_SITE)
#define trace_site_on(tracepoint)                       \
	({                                              \
		__label__ jumped;                       \
		bool site_on = false;                   \
		TRACE_PORT_SITE(&(tracepoint), jumped); \
		if (0) {                                \
jumped:                                                 \
			TRACE_COLD_LABEL;               \
			site_on = true;                 \
		}                                       \
		site_on;                                \
	})
#else
#define trace_site_on(tracepoint) trace_unlikely(trace_load((tracepoint).probes))
#endif

#define TRACE_OUT_OF_LINE static TRACE_ENTRANCE TRACE_NO_CLONE __attribute__((__unused__))
#if TRACE_WITH_INLINE_FIRING
#define TRACE_FIRING TRACE_INLINE __attribute__((__unused__))
#else
#define TRACE_FIRING TRACE_OUT_OF_LINE
#endif

/* clang-format off */

/* What follows a probe's data: a comma and the bracketed `list`, unless there are no `args`. */
#define TRACE_AFTER_DATA(list, args) TRACE_AFTER_DATA_(list, TRACE_UNWRAP args)
#define TRACE_AFTER_DATA_(list, ...) __VA_OPT__(, TRACE_UNWRAP list)

#define TRACE_CALL(probe, type, args) \
	((type *)(probe)->function)((probe)->data TRACE_AFTER_DATA(args, args))

/* Defines `each`: the probe that calls all of a tracepoint's in turn, as a `type`. */
#define TRACE_MAKE_LOOP(linkage, each, proto, args, type)			\
	linkage void each(void *__which TRACE_AFTER_DATA(proto, args))		\
	{									\
		for (struct trace_probe *__probe = trace_probe_enter((struct tracepoint *)__which); \
		     __probe; __probe = trace_probe_leave(__probe))		\
			TRACE_CALL(__probe, type, args);			\
	}

/* The tracepoint comes first, where a probe has its data, so the arguments stay in their registers. */
#define TRACE_MAKE_FIRE(linkage, fire, proto, args, type)			\
	linkage void fire(struct tracepoint *__which TRACE_AFTER_DATA(proto, args)) \
	{									\
		trace_port_probe_enter();					\
		const struct trace_probe *__probe = trace_acquire(__which->single); \
		TRACE_CALL(__probe, type, args);				\
		trace_port_probe_leave();					\
	}

#define TRACE_WORD(argument)							\
	({									\
		uint64_t __word = 0;						\
		__builtin_memcpy(&__word, &(argument),				\
				 sizeof(__typeof__(argument)) < 8 ? sizeof(__typeof__(argument)) : 8); \
		__word;								\
	}),

/* TRACE_WORD() of each of up to 12 arguments; more fail to compile. */
#define TRACE_WORDS(...) __VA_OPT__(TRACE_WORDS_12(__VA_ARGS__))
#define TRACE_WORDS_12(first, ...) TRACE_WORD(first) __VA_OPT__(TRACE_WORDS_11(__VA_ARGS__))
#define TRACE_WORDS_11(first, ...) TRACE_WORD(first) __VA_OPT__(TRACE_WORDS_10(__VA_ARGS__))
#define TRACE_WORDS_10(first, ...) TRACE_WORD(first) __VA_OPT__(TRACE_WORDS_9(__VA_ARGS__))
#define TRACE_WORDS_9(first, ...) TRACE_WORD(first) __VA_OPT__(TRACE_WORDS_8(__VA_ARGS__))
#define TRACE_WORDS_8(first, ...) TRACE_WORD(first) __VA_OPT__(TRACE_WORDS_7(__VA_ARGS__))
#define TRACE_WORDS_7(first, ...) TRACE_WORD(first) __VA_OPT__(TRACE_WORDS_6(__VA_ARGS__))
#define TRACE_WORDS_6(first, ...) TRACE_WORD(first) __VA_OPT__(TRACE_WORDS_5(__VA_ARGS__))
#define TRACE_WORDS_5(first, ...) TRACE_WORD(first) __VA_OPT__(TRACE_WORDS_4(__VA_ARGS__))
#define TRACE_WORDS_4(first, ...) TRACE_WORD(first) __VA_OPT__(TRACE_WORDS_3(__VA_ARGS__))
#define TRACE_WORDS_3(first, ...) TRACE_WORD(first) __VA_OPT__(TRACE_WORDS_2(__VA_ARGS__))
#define TRACE_WORDS_2(first, ...) TRACE_WORD(first) __VA_OPT__(TRACE_WORDS_1(__VA_ARGS__))
#define TRACE_WORDS_1(last) TRACE_WORD(last)

#define TRACE_COUNT_ARGUMENTS(...) \
	(0 __VA_OPT__(+ TRACE_THIRTEENTH(__VA_ARGS__, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, )))
#define TRACE_THIRTEENTH(a, b, c, d, e, f, g, h, i, j, k, l, m, ...) m

#define TRACE_MAKE_RAW_PROBE(name, proto, args)					\
	enum { __trace_argument_count_##name = TRACE_COUNT_ARGUMENTS args };	\
	TRACE_OUT_OF_LINE void __trace_raw_probe_##name(void *__tap TRACE_AFTER_DATA(proto, args)) \
	{									\
		const uint64_t __words[] = { TRACE_WORDS args };		\
		const struct trace_raw_tap *__raw = (const struct trace_raw_tap *)__tap; \
										\
		__raw->take(__words, __raw->data);					\
	}

/* The parameters and their names, as text. */
#define TRACE_PROTOTYPE(proto, args) TRACE_QUOTE proto ";" TRACE_QUOTE args

/*
 * Declares trace_NAME(), which fires the tracepoint, trace_NAME_enabled(), and
 * register_trace_NAME() and unregister_trace_NAME(), as <trace/registration.h> describes them.
 */
#define DECLARE_TRACE(name, proto, args) TRACE_DECLARE_IF(name, proto, args, true)
#define TRACE_DECLARE_IF(name, proto, args, condition)				\
	TRACE_BEGIN_C extern struct tracepoint __tracepoint_##name; TRACE_END_C	\
	typedef void trace_probe_##name##_t(void *__data TRACE_AFTER_DATA(proto, args)); \
	static const char __trace_prototype_##name[] __attribute__((__unused__)) = \
		TRACE_PROTOTYPE(proto, args);					\
	TRACE_MAKE_RAW_PROBE(name, proto, args)					\
	TRACE_MAKE_LOOP(TRACE_OUT_OF_LINE, __trace_each_##name, proto, args, trace_probe_##name##_t) \
	TRACE_MAKE_FIRE(TRACE_FIRING, __trace_fire_##name, proto, args, trace_probe_##name##_t) \
	TRACE_INLINE __attribute__((__unused__)) bool trace_##name##_enabled(void) \
	{									\
		return trace_site_on(__tracepoint_##name);			\
	}									\
	TRACE_INLINE __attribute__((__unused__)) void trace_##name proto	\
	{									\
		if (trace_##name##_enabled() && (condition))			\
			__trace_fire_##name(&__tracepoint_##name TRACE_AFTER_DATA(args, args)); \
	}									\
	TRACE_INLINE __attribute__((__unused__)) int				\
	register_trace_##name(trace_probe_##name##_t *probe, void *data)	\
	{									\
		return tracepoint_register(#name, __trace_prototype_##name,	\
					   (trace_function *)probe, data);	\
	}									\
	TRACE_INLINE __attribute__((__unused__)) int				\
	unregister_trace_##name(trace_probe_##name##_t *probe, void *data)	\
	{									\
		return tracepoint_unregister(#name, (trace_function *)probe, data); \
	}									\
	extern struct tracepoint __tracepoint_##name

/* Makes a member of the array that the linker gathers in `section`. */
#define TRACE_IN_SECTION(section) \
	__attribute__((__section__(section), __used__, __aligned__(sizeof(void *))))

#define TRACE_LIST_TRACEPOINT(tracepoint_name, each, ...)			\
	TRACE_BEGIN_C extern struct tracepoint __tracepoint_##tracepoint_name;	\
	static const struct trace_probe __trace_loop_##tracepoint_name = {	\
		.function = (trace_function *)each, .data = &__tracepoint_##tracepoint_name }; \
	TRACE_IN_SECTION("__tracepoints") struct tracepoint __tracepoint_##tracepoint_name = { \
		.name = #tracepoint_name, .single = &__trace_loop_##tracepoint_name, \
		.loop = &__trace_loop_##tracepoint_name, __VA_ARGS__ };		\
	TRACE_END_C extern struct tracepoint __tracepoint_##tracepoint_name

/* Once for each declared tracepoint. Its prototype and arguments may follow, as on Linux. */
#define DEFINE_TRACE(name, ...) TRACE_DEFINE_WITH(name, NULL)
#define TRACE_DEFINE_WITH(name, its_source)					\
	typedef __typeof__(__trace_raw_probe_##name) *btf_trace_##name; /* for BTF */ \
	TRACE_LIST_TRACEPOINT(name, __trace_each_##name, .prototype = __trace_prototype_##name, \
			      .raw_probe = (trace_function *)__trace_raw_probe_##name,	\
			      .argument_count = __trace_argument_count_##name, .source = its_source)

/* For a kernel with modules: lets other modules fire it. To probe it, they need only its name. */
#define EXPORT_TRACEPOINT_SYMBOL(name) EXPORT_SYMBOL(__tracepoint_##name)
#define EXPORT_TRACEPOINT_SYMBOL_GPL(name) EXPORT_SYMBOL_GPL(__tracepoint_##name)

/* clang-format on */

#include <trace/event_macros.h>

#endif
