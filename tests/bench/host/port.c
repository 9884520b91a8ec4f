/* The rest of that port. Control runs only while no writer does, so it needs no lock and no wait.
 */
#include <stdlib.h>
#include <trace/port.h>

__thread unsigned bench_cpu;

unsigned trace_port_cpu_count(void)
{
	return 2;
}

void trace_port_lock(void)
{
}

void trace_port_unlock(void)
{
}

void trace_port_wait_for_probes(void)
{
}

void *trace_port_alloc(size_t size)
{
	return calloc(1, size);
}

void trace_port_free(void *memory)
{
	free(memory);
}

bool trace_port_symbol_at(uintptr_t address, struct trace_symbol *symbol)
{
	(void)address;
	(void)symbol;
	return false;
}

unsigned trace_port_stack(uintptr_t *frames, unsigned capacity)
{
	(void)frames;
	(void)capacity;
	return 0;
}
