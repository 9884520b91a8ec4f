/* The host's write-path hooks: a thread is a CPU, and sites test a flag. */
#ifndef TRACE_PORT_INLINE_H
#define TRACE_PORT_INLINE_H

/* Enough that the table of ids has to grow, and few enough for a test to use them up. */
#ifndef TRACE_EVENT_LIMIT
#define TRACE_EVENT_LIMIT 1500
#endif

void trace_port_probe_enter(void);
void trace_port_probe_leave(void);
unsigned trace_port_cpu(void);
uint64_t trace_port_clock(void);
void trace_port_describe(struct trace_entry *entry, uint16_t type);

static inline bool trace_port_local_swap(uint64_t *word, uint64_t expected, uint64_t desired)
{
	return __atomic_compare_exchange_n(word, &expected, desired, false, __ATOMIC_SEQ_CST,
					   __ATOMIC_SEQ_CST);
}

#endif
