/* A CPU halts for want of work, and wakes. */
#ifndef TRACE_EVENTS_POWER_H
#define TRACE_EVENTS_POWER_H

#include <kernel/types.h>
#include <trace/tracepoint.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM power

#define CPU_IDLE_HALT 1
#define CPU_IDLE_EXIT 0xffffffffU

/* clang-format off */

TRACE_EVENT(cpu_idle,
	TP_PROTO(unsigned int state, unsigned int cpu),
	TP_ARGS(state, cpu),
	TP_STRUCT__entry(
		__field(u32, state)
		__field(u32, cpu_id)
	),
	TP_fast_assign(
		__entry->state = state;
		__entry->cpu_id = cpu;
	),
	TP_printk("state=%lu cpu_id=%lu",
		(unsigned long)__entry->state, (unsigned long)__entry->cpu_id)
);

/* clang-format on */

#endif
