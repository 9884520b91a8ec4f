/*
 * Every hook but the clock, for a kernel with no heap or symbols. They are weak, so a kernel's own
 * take their place. They suit any number of CPUs, once `cpu` and `cpu_count` say so.
 */
#include <trace/arena.h>
#include <trace/ready.h>

#ifndef TRACE_ARENA_KIB
#define TRACE_ARENA_KIB 2048
#endif

#define DEFAULT TRACE_NOTRACE __attribute__((__weak__))
#define CACHE_LINE 64
#define EXIT 0x100u

static struct {
	uint32_t word; /* atomic: EXIT for each outermost exit from probe context, plus the depth */
} __attribute__((__aligned__(CACHE_LINE))) probing[TRACE_CPU_LIMIT];

static unsigned locked; /* atomic */
TRACE_DEFINE_ARENA(trace_default_arena, (size_t)TRACE_ARENA_KIB * 1024);

/* Either the probe sees what a waiter wrote before its own fence, or the waiter sees the probe. */
DEFAULT void trace_port_probe_enter(void)
{
	trace_port_pin();
	trace_add(probing[trace_port_cpu()].word, 1);
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
}

DEFAULT void trace_port_probe_leave(void)
{
	uint32_t *own = &probing[trace_port_cpu()].word;

	trace_fetch(add, *own, (trace_load(*own) % EXIT == 1 ? EXIT : 0) - 1, __ATOMIC_RELEASE);
	trace_port_unpin();
}

DEFAULT void trace_port_wait_for_probes(void)
{
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	for (unsigned cpu = 0; cpu < trace_port_cpu_count(); cpu++) {
		uint32_t seen = trace_acquire(probing[cpu].word);

		while (seen % EXIT && trace_acquire(probing[cpu].word) / EXIT == seen / EXIT)
			;
	}
}

DEFAULT void trace_port_lock(void)
{
	for (unsigned idle = 0; !trace_swap(locked, idle, 1);)
		idle = 0;
}

DEFAULT bool trace_port_local_swap(uint64_t *word, uint64_t expected, uint64_t desired)
{
	return trace_swap(*word, expected, desired);
}

DEFAULT void trace_port_describe(struct trace_entry *entry, uint16_t type)
{
	*entry = (struct trace_entry){ .type = type, .pid = trace_port_pid() };
}

DEFAULT const char *trace_port_syscall_name(long number)
{
	return (size_t)number < trace_acquire(trace_legend.syscall_count)
		       ? trace_legend.syscalls[number]
		       : NULL;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* clang-format off */
DEFAULT void trace_port_unlock(void) { trace_publish(locked, 0); }
DEFAULT void trace_port_pin(void) {}
DEFAULT void trace_port_unpin(void) {}
DEFAULT int trace_port_pid(void) { return 0; }
DEFAULT unsigned trace_port_cpu(void) { return 0; }
DEFAULT unsigned trace_port_cpu_count(void) { return 1; }
DEFAULT void *trace_port_alloc(size_t size) { return trace_arena_alloc(&trace_default_arena, size); }
DEFAULT void trace_port_free(void *memory) { trace_arena_free(memory); }
DEFAULT const char *trace_port_task_name(void) { return trace_name_of(trace_port_pid()); }

DEFAULT unsigned trace_port_stack(uintptr_t *frames, unsigned capacity) { return 0; }
DEFAULT bool trace_port_symbol_at(uintptr_t address, struct trace_symbol *symbol) { return false; }
DEFAULT bool trace_port_symbol_named(const char *name, struct trace_symbol *symbol) { return false; }
DEFAULT bool trace_port_read_string(char *buffer, size_t size, uintptr_t address, bool user) { return false; }
/* clang-format on */
