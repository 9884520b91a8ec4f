/* Linux's macros for tracepoints and events, with those that only a module can use. */
#include <trace/event_extras.h>

#ifndef LINUX_TRACEPOINT_H
#define LINUX_TRACEPOINT_H

#include <kernel/module.h>
#include <linux/cpumask.h>
#include <linux/sched.h>
#include <linux/tracepoint-defs.h>

/* A name that `format` files show as its value. */
struct trace_constant {
	const char *name;
	long long value;
};

/* The source of a tracepoint that tells its module when it gets a first user, and loses the last.
 */
struct tracepoint_hooks {
	struct trace_source source;
	int (*first)(void);
	void (*last)(void);
};

int tracepoint_hooks_start(struct tracepoint *tracepoint);
void tracepoint_hooks_stop(struct tracepoint *tracepoint);
void tracepoint_hooks_apply(void);

#ifdef MODULE

/* clang-format off */

#define TRACE_LIST_CONSTANT(text, value)						\
	TRACE_IF_CREATING(							\
		TRACE_IN_SECTION("__trace_constants") static const struct trace_constant \
		TRACE_PASTE(__trace_constant_, __COUNTER__) = { text, value };)	\
	struct trace_constant

#define TRACE_DEFINE_ENUM(name) TRACE_LIST_CONSTANT(#name, name)
#define TRACE_DEFINE_SIZEOF(type) TRACE_LIST_CONSTANT("sizeof(" #type ")", sizeof(type))

#define DEFINE_TRACE_FN(name, on_first, on_last, ...)				\
	static struct tracepoint_hooks __trace_hooks_##name = {			\
		{ tracepoint_hooks_start, tracepoint_hooks_stop,		\
		  tracepoint_hooks_apply, false, NULL },			\
		on_first, on_last						\
	};									\
	TRACE_DEFINE_WITH(name, &__trace_hooks_##name.source)

#define DEFINE_EVENT_FN(class_name, name, proto, args, on_first, on_last)	\
	TRACE_EVENT_OF(class_name, class_name, name, proto, args, true,		\
		       DEFINE_TRACE_FN(name, on_first, on_last))

#define TRACE_EVENT_FN_COND(name, proto, args, condition, fields, assign, printk, on_first, on_last) \
	DECLARE_EVENT_CLASS(name, proto, args, fields, assign, printk);		\
	TRACE_EVENT_OF(name, name, name, proto, args, condition,		\
		       DEFINE_TRACE_FN(name, on_first, on_last))

#define TRACE_EVENT_FN(name, proto, args, fields, assign, printk, on_first, on_last) \
	TRACE_EVENT_FN_COND(name, proto, args, true, fields, assign, printk, on_first, on_last)

/* clang-format on */

#endif
#endif
