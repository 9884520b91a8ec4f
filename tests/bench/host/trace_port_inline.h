/* A port for timing the core on the real CPU: a thread is a CPU, and nothing interrupts it. */
#ifndef TRACE_PORT_INLINE_H
#define TRACE_PORT_INLINE_H

extern __thread unsigned bench_cpu;

TRACE_INLINE void trace_port_probe_enter(void)
{
}

TRACE_INLINE void trace_port_probe_leave(void)
{
}

TRACE_INLINE unsigned trace_port_cpu(void)
{
	return bench_cpu;
}

/* The counter that the kernel reads, in its own ticks. */
TRACE_INLINE uint64_t trace_port_clock(void)
{
	return __builtin_ia32_rdtsc() & ((1ull << 59) - 1);
}

/* The kernel's instruction, so that its cost is counted. */
TRACE_INLINE bool trace_port_local_swap(uint64_t *word, uint64_t expected, uint64_t desired)
{
	bool swapped;

	__asm__ volatile("cmpxchgq %3, %1"
			 : "=@cce"(swapped), "+m"(*word), "+a"(expected)
			 : "r"(desired)
			 : "memory");
	return swapped;
}

TRACE_INLINE void trace_port_describe(struct trace_entry *entry, uint16_t type)
{
	*entry = (struct trace_entry){ .type = type, .pid = (int32_t)bench_cpu };
}

#endif
