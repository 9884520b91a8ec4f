/* The core's port to one CPU with preemption. The core's ready/ has the other hooks. */
#include "machine.h"
#include "tasks.h"
#include <trace/ready.h>

uint64_t trace_port_clock()
{
	return machine::clock_ns();
}

int trace_port_pid()
{
	return tasks::current;
}

/* An interrupt leaves `pins` as it found it, and so does a task that is preempted. */
void trace_port_pin()
{
	tasks::pins++;
	trace_barrier();
}

void trace_port_unpin()
{
	trace_barrier();
	tasks::pins--;
}

/* Optional: it adds the flags to the default's pid. */
void trace_port_describe(trace_entry *entry, uint16_t type)
{
	uint8_t flags = (machine::interrupts_on() ? 0 : TRACE_FLAG_IRQS_OFF) |
			(tasks::in_interrupt ? TRACE_FLAG_HARDIRQ : 0);

	*entry = { type, flags, 0, tasks::current };
}
