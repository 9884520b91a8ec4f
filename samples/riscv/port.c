/* The core's port to a kernel with one task on each hart, and no heap or symbols. */
#include "machine.h"
#include <trace/arena.h>
#include <trace/port.h>

#define EXIT (1ul << 16)
static uint64_t probing[HARTS]; /* atomic: EXIT for each outermost exit, plus the depth */
static int locked;		/* atomic */
TRACE_DEFINE_ARENA(arena, (TRACE_WITH_FUNCTIONS ? 128 : 30) * 1024);

/* Either the probe sees what a waiter wrote before its own fence, or the waiter sees the probe. */
void trace_port_probe_enter(void)
{
	trace_add(probing[trace_port_cpu()], 1);
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
}

void trace_port_probe_leave(void)
{
	uint64_t *own = &probing[trace_port_cpu()];

	__atomic_fetch_add(own, (trace_load(*own) % EXIT == 1 ? EXIT : 0) - 1, __ATOMIC_RELEASE);
}

void trace_port_wait_for_probes(void)
{
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	for (unsigned hart = 0; hart < HARTS; hart++) {
		uint64_t seen = trace_acquire(probing[hart]);

		while (seen % EXIT && trace_acquire(probing[hart]) / EXIT == seen / EXIT)
			;
	}
}

bool trace_port_local_swap(uint64_t *word, uint64_t expected, uint64_t desired)
{
	return trace_swap(*word, expected, desired);
}

void trace_port_describe(struct trace_entry *entry, uint16_t type)
{
	unsigned hart = trace_port_cpu();
	uint8_t flags = (csr_read(mstatus) & MSTATUS_MIE ? 0 : TRACE_FLAG_IRQS_OFF) |
			(in_interrupt[hart] ? TRACE_FLAG_HARDIRQ : 0);

	*entry = (struct trace_entry){ .type = type, .flags = flags, .pid = (int32_t)hart + 1 };
}

void trace_port_lock(void)
{
	while (__atomic_exchange_n(&locked, 1, __ATOMIC_ACQUIRE))
		;
}

/* clang-format off */
void trace_port_unlock(void) { trace_publish(locked, 0); }
unsigned trace_port_cpu(void) { return csr_read(mhartid); }
unsigned trace_port_cpu_count(void) { return HARTS; }
uint64_t trace_port_clock(void) { return *CLINT_MTIME * NS_PER_MTIME; }
void *trace_port_alloc(size_t size) { return trace_arena_alloc(&arena, size); }
void trace_port_free(void *memory) { trace_arena_free(memory); }
/* clang-format on */

bool trace_port_symbol_at(uintptr_t address, struct trace_symbol *symbol)
{
	(void)address, (void)symbol;
	return false;
}

unsigned trace_port_stack(uintptr_t *frames, unsigned capacity)
{
	(void)frames, (void)capacity;
	return 0;
}
