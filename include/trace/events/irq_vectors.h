/* The interrupts that a CPU raises for itself. */
#ifndef TRACE_EVENTS_IRQ_VECTORS_H
#define TRACE_EVENTS_IRQ_VECTORS_H

#include <trace/tracepoint.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM irq_vectors

/* clang-format off */

DECLARE_EVENT_CLASS(x86_irq_vector,
	TP_PROTO(int vector),
	TP_ARGS(vector),
	TP_STRUCT__entry(
		__field(int, vector)
	),
	TP_fast_assign(
		__entry->vector = vector;
	),
	TP_printk("vector=%d", __entry->vector)
);

DEFINE_EVENT(x86_irq_vector, local_timer_entry, TP_PROTO(int vector), TP_ARGS(vector));
DEFINE_EVENT(x86_irq_vector, local_timer_exit, TP_PROTO(int vector), TP_ARGS(vector));

/* clang-format on */

#endif
