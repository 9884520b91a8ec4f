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

/* Calls each probe in turn, as a function of type `type`, in probe context. */
#define trace_call_probes(tracepoint, type, ...)                                                \
	do {                                                                                    \
		trace_port_probe_enter();                                                       \
		for (struct trace_probe *__probe = trace_acquire((tracepoint).probes); __probe; \
		     __probe = trace_acquire(__probe->next))                                    \
			((type *)__probe->function)(__probe->data, __VA_ARGS__);                \
		trace_port_probe_leave();                                                       \
	} while (0)

/*
 * Declares trace_NAME(), which fires the tracepoint, trace_NAME_enabled(), and
 * register_trace_NAME() and unregister_trace_NAME(), which take the lock themselves.
 * The calls stay out of line so that a disabled site costs its function no registers.
 */
#define DECLARE_TRACE(name, proto, args)                                                           \
	extern struct tracepoint __tracepoint_##name;                                              \
	typedef void trace_probe_##name##_t(void *__data, TRACE_UNWRAP proto);                     \
	static __attribute__((__noinline__, __unused__)) void __trace_fire_##name proto            \
	{                                                                                          \
		trace_call_probes(__tracepoint_##name, trace_probe_##name##_t, TRACE_UNWRAP args); \
	}                                                                                          \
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
