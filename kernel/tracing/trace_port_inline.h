/* The hooks on the tracing core's write path; <trace/port.h> has their contracts. */
#ifndef TRACE_PORT_INLINE_H
#define TRACE_PORT_INLINE_H

#include <arch/clock.h>
#include <arch/site.h>
#include <kernel/compiler.h>
#include <kernel/preempt.h>

#define TRACE_NOTRACE __notrace
#define TRACE_WITH_ENTRANCES 1
#define TRACE_WITH_INLINE_FIRING 1
#define TRACE_WITH_READ_STRING 1
#define TRACE_ASIDE_SIZE (28 * 1024) /* a record and a filter's string at each of three levels */
#define TRACE_PORT_SITE(tracepoint, label) ARCH_SITE(tracepoint, label)

TRACE_INLINE void trace_port_probe_enter(void)
{
	preempt_disable();
}

TRACE_INLINE void trace_port_probe_leave(void)
{
	preempt_enable();
}

TRACE_INLINE unsigned trace_port_cpu(void)
{
	return cpu_id();
}

TRACE_INLINE uint64_t trace_port_clock(void)
{
	return clock_ns();
}

/* One instruction is atomic against interrupts, so it needs no LOCK prefix. */
TRACE_INLINE bool trace_port_local_swap(uint64_t *word, uint64_t expected, uint64_t desired)
{
	bool swapped;

	__asm__ volatile("cmpxchgq %3, %1"
			 : "=@cce"(swapped), "+m"(*word), "+a"(expected)
			 : "r"(desired)
			 : "memory");
	return swapped;
}

#define TRACE_ENTRY_SHIFT(member) (8 * offsetof(struct trace_entry, member))

/* The CPU keeps its state in a record's layout, so this is a load, some arithmetic and a store. */
TRACE_INLINE void trace_port_describe(struct trace_entry *entry, uint16_t type)
{
	uint64_t header = cpu_record_header() + type;

	header -= 1ul << TRACE_ENTRY_SHIFT(preempt_count);
	header += TRACE_FLAG_IRQS_OFF << TRACE_ENTRY_SHIFT(flags);
	header -= (read_rflags() & RFLAGS_IF) *
		  ((TRACE_FLAG_IRQS_OFF << TRACE_ENTRY_SHIFT(flags)) / RFLAGS_IF);
	__builtin_memcpy(entry, &header, sizeof(header));
}

#endif
