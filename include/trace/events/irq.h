/* The handlers of device interrupts. */
#ifndef TRACE_EVENTS_IRQ_H
#define TRACE_EVENTS_IRQ_H

#include <trace/tracepoint.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM irq

/* clang-format off */

TRACE_EVENT(irq_handler_entry,
	TP_PROTO(int irq, const char *name),
	TP_ARGS(irq, name),
	TP_STRUCT__entry(
		__field(int, irq)
		__string(name, name)
	),
	TP_fast_assign(
		__entry->irq = irq;
		__assign_str(name);
	),
	TP_printk("irq=%d name=%s", __entry->irq, __get_str(name))
);

TRACE_EVENT(irq_handler_exit,
	TP_PROTO(int irq, int handled),
	TP_ARGS(irq, handled),
	TP_STRUCT__entry(
		__field(int, irq)
		__field(int, ret)
	),
	TP_fast_assign(
		__entry->irq = irq;
		__entry->ret = handled;
	),
	TP_printk("irq=%d ret=%s", __entry->irq, __entry->ret ? "handled" : "unhandled")
);

/* clang-format on */

#endif
