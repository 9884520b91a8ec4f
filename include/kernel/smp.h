/* The CPUs, and running a function on others. CPUs are numbered from 0 and never go offline. */
#ifndef KERNEL_SMP_H
#define KERNEL_SMP_H

#include <arch/percpu.h>

typedef u32 cpumask_t;

#define CPU_BIT(cpu) ((cpumask_t)1 << (cpu))

/* How many the machine has. Set before tracing_init(); all are running before any initcall. */
extern unsigned int cpu_count;

#define for_each_cpu(cpu) for (unsigned int cpu = 0; (cpu) < cpu_count; (cpu)++)

/* The CPUs that have started. */
cpumask_t cpus_online(void);

/*
 * Runs `function` in interrupt context on each online CPU of `cpus` but the caller's, and waits
 * for it. Context: task, with interrupts on, holding no spinlock that is taken with them off.
 */
void smp_call_others(cpumask_t cpus, void (*function)(void *), void *argument);

/* A table: what else a CPU does in the interrupt for calls, which it may send to itself. */
struct call_hook {
	void (*function)(void);
};

/* For the architecture's start-up and interrupt code. */
void smp_mark_online(void);
void smp_handle_calls(void);

#endif
