/*
 * Tracepoints: named places in the code that call whatever probes are attached to them.
 * A tracepoint knows its sites and its probes, nothing else.
 */
#ifndef TRACE_TRACEPOINT_H
#define TRACE_TRACEPOINT_H

#include <trace/probe.h>

#define TP_PROTO(...) (__VA_ARGS__)
#define TP_ARGS(...) (__VA_ARGS__)

/* Evaluates to whether `tracepoint` has probes; a site, so it is free while it has none. */
#ifdef TRACE_PORT_SITE
#define trace_site_on(tracepoint)                       \
	({                                              \
		__label__ jumped;                       \
		bool site_on = false;                   \
		TRACE_PORT_SITE(&(tracepoint), jumped); \
		if (0) {                                \
jumped:                                                 \
			__attribute__((__cold__));      \
			site_on = true;                 \
		}                                       \
		site_on;                                \
	})
#else
#define trace_site_on(tracepoint) trace_unlikely(trace_load((tracepoint).probes))
#endif

#define TRACE_OUT_OF_LINE static TRACE_ENTRANCE __attribute__((__unused__))

/*
 * Defines `fire`, which calls each probe of `tracepoint` in turn as a `type`. A lone probe is the
 * usual case, and is kept apart from the loop, which has to save every argument.
 */
#define TRACE_DISPATCHER(fire, parameters, arguments, tracepoint, type, probe_arguments)          \
	TRACE_OUT_OF_LINE void fire##_each parameters                                             \
	{                                                                                         \
		for (struct trace_probe *__probe = trace_acquire((tracepoint).probes); __probe;   \
		     __probe = trace_acquire(__probe->next))                                      \
			((type *)__probe->function)(__probe->data, TRACE_UNWRAP probe_arguments); \
	}                                                                                         \
	TRACE_OUT_OF_LINE void fire parameters                                                    \
	{                                                                                         \
		trace_port_probe_enter();                                                         \
		struct trace_probe *__probe = trace_acquire((tracepoint).probes);                 \
		if (trace_likely(__probe && !trace_load(__probe->next)))                          \
			((type *)__probe->function)(__probe->data, TRACE_UNWRAP probe_arguments); \
		else                                                                              \
			fire##_each arguments;                                                    \
		trace_port_probe_leave();                                                         \
	}

/*
 * Declares trace_NAME(), which fires the tracepoint, trace_NAME_enabled(), and
 * register_trace_NAME() and unregister_trace_NAME(), which take the lock themselves.
 * The calls stay out of line so that a disabled site costs its function no registers.
 */
#define DECLARE_TRACE(name, proto, args)                                                           \
	extern struct tracepoint __tracepoint_##name;                                              \
	typedef void trace_probe_##name##_t(void *__data, TRACE_UNWRAP proto);                     \
	TRACE_DISPATCHER(__trace_fire_##name, proto, args, __tracepoint_##name,                    \
			 trace_probe_##name##_t, args)                                             \
	TRACE_INLINE __attribute__((__unused__)) bool trace_##name##_enabled(void)                 \
	{                                                                                          \
		return trace_site_on(__tracepoint_##name);                                         \
	}                                                                                          \
	TRACE_INLINE __attribute__((__unused__)) void trace_##name proto                           \
	{                                                                                          \
		if (trace_##name##_enabled())                                                      \
			__trace_fire_##name args;                                                  \
	}                                                                                          \
	static inline __attribute__((__unused__)) int register_trace_##name(                       \
		trace_probe_##name##_t *probe, void *data)                                         \
	{                                                                                          \
		return tracepoint_register(&__tracepoint_##name, (trace_function *)probe, data);   \
	}                                                                                          \
	static inline __attribute__((__unused__)) int unregister_trace_##name(                     \
		trace_probe_##name##_t *probe, void *data)                                         \
	{                                                                                          \
		return tracepoint_unregister(&__tracepoint_##name, (trace_function *)probe, data); \
	}                                                                                          \
	extern struct tracepoint __tracepoint_##name

/* Makes a member of the array that the linker gathers in `section`. */
#define TRACE_IN_SECTION(section) \
	__attribute__((__section__(section), __used__, __aligned__(sizeof(void *))))

/* Once for each tracepoint. The prototype and arguments may follow the name, as on Linux. */
#define DEFINE_TRACE(tracepoint_name, ...)                   \
	TRACE_IN_SECTION("__tracepoints")                    \
	struct tracepoint __tracepoint_##tracepoint_name = { \
		.name = #tracepoint_name,                    \
	}

#include <trace/event_macros.h>

#endif
