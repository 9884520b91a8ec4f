/* Modules coming and going. */
#ifndef TRACE_EVENTS_MODULE_H
#define TRACE_EVENTS_MODULE_H

#include <kernel/module.h>
#include <trace/tracepoint.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM module

/* clang-format off */

/* Nothing taints this kernel; the field is there for tools that expect it. */
TRACE_EVENT(module_load,
	TP_PROTO(struct module *mod),
	TP_ARGS(mod),
	TP_STRUCT__entry(
		__field(unsigned int, taints)
		__string(name, mod->name)
	),
	TP_fast_assign(
		__entry->taints = 0;
		__assign_str(name);
	),
	TP_printk("%s ", __get_str(name))
);

TRACE_EVENT(module_free,
	TP_PROTO(struct module *mod),
	TP_ARGS(mod),
	TP_STRUCT__entry(
		__string(name, mod->name)
	),
	TP_fast_assign(
		__assign_str(name);
	),
	TP_printk("%s", __get_str(name))
);

/* clang-format on */

#endif
