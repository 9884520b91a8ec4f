#include "host_port.h"
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_ALLOCATION (256ul << 20)

_Thread_local unsigned port_cpu;
_Thread_local uint8_t port_flags;
_Thread_local int32_t port_pid = 1;
_Thread_local const char *port_task_name = "tester";
_Thread_local uintptr_t port_stack[8] = { PORT_SYMBOL_START + 4, 0xbeef };
bool port_strings_are_users;
uint64_t port_now = 1000000000, port_clock_step = 1000;
unsigned port_failing_allocation;
long port_live_allocations;
void (*port_during_wait)(void);

static _Thread_local unsigned probe_depth;
static unsigned long probe_epochs[PORT_CPUS]; /* odd while the CPU is in probe context */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void trace_port_probe_enter(void)
{
	if (!probe_depth++)
		__atomic_fetch_add(&probe_epochs[port_cpu], 1, __ATOMIC_SEQ_CST);
}

void trace_port_probe_leave(void)
{
	if (!--probe_depth)
		__atomic_fetch_add(&probe_epochs[port_cpu], 1, __ATOMIC_SEQ_CST);
}

void trace_port_wait_for_probes(void)
{
	if (port_during_wait)
		port_during_wait();
	for (unsigned cpu = 0; cpu < PORT_CPUS; cpu++) {
		unsigned long epoch = __atomic_fetch_add(&probe_epochs[cpu], 0, __ATOMIC_SEQ_CST);

		while (epoch % 2 && trace_acquire(probe_epochs[cpu]) == epoch)
			sched_yield();
	}
}

unsigned trace_port_cpu(void)
{
	return port_cpu;
}

unsigned trace_port_cpu_count(void)
{
	return PORT_CPUS;
}

uint64_t trace_port_clock(void)
{
	return __atomic_add_fetch(&port_now, port_clock_step, __ATOMIC_RELAXED);
}

void trace_port_describe(struct trace_entry *entry, uint16_t type)
{
	*entry = (struct trace_entry){ .type = type, .flags = port_flags, .pid = port_pid };
}

void trace_port_lock(void)
{
	pthread_mutex_lock(&lock);
}

void trace_port_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

void *trace_port_alloc(size_t size)
{
	if (size > LARGEST_ALLOCATION || (port_failing_allocation && !--port_failing_allocation))
		return NULL;
	port_live_allocations++;
	return calloc(1, size);
}

void trace_port_free(void *memory)
{
	port_live_allocations -= memory != NULL;
	free(memory);
}

bool trace_port_symbol_at(uintptr_t address, struct trace_symbol *symbol)
{
	*symbol = (struct trace_symbol){ PORT_SYMBOL_NAME, NULL, PORT_SYMBOL_START,
					 PORT_SYMBOL_SIZE };
	return address - symbol->start < symbol->size;
}

bool trace_port_symbol_named(const char *name, struct trace_symbol *symbol)
{
	return !strcmp(name, PORT_SYMBOL_NAME) && trace_port_symbol_at(PORT_SYMBOL_START, symbol);
}

unsigned trace_port_stack(uintptr_t *frames, unsigned capacity)
{
	unsigned count = 0;

	for (; count < capacity && port_stack[count]; count++)
		frames[count] = port_stack[count];
	return count;
}

bool trace_port_read_string(char *buffer, size_t size, uintptr_t address, bool user)
{
	if (address < PORT_UNREADABLE_BELOW || user != port_strings_are_users)
		return false;
	snprintf(buffer, size, "%s", (const char *)address);
	return true;
}

const char *trace_port_task_name(void)
{
	return port_task_name;
}

const char *trace_port_syscall_name(long number)
{
	return number == 0 ? "read" : NULL;
}
