/* Kernel preemption, and which context the CPU is in. */
#ifndef KERNEL_PREEMPT_H
#define KERNEL_PREEMPT_H

#include <arch/cpu.h>
#include <arch/percpu.h>

/* Reschedules now, unless interrupts are off. */
void sched_preempt(void);

static inline void preempt_disable(void)
{
	preempt_count_inc();
}

static inline void preempt_enable(void)
{
	preempt_count_dec();
	if (__builtin_expect(preempt_due(), 0))
		sched_preempt();
}

/* A pending reschedule waits for the next interrupt or preempt_enable(). */
static inline void preempt_enable_no_resched(void)
{
	preempt_count_dec();
}

static inline bool need_resched(void)
{
	return cpu_context() & CONTEXT_NEED_RESCHED;
}

static inline bool in_nmi(void)
{
	return cpu_context() & CONTEXT_NMI;
}

static inline bool in_interrupt(void)
{
	return cpu_context() & (CONTEXT_HARDIRQ | CONTEXT_NMI);
}

/* Task, interrupt and NMI: each may interrupt those before it, so needs its own scratch buffers. */
#define CONTEXT_LEVELS 3

static inline unsigned int context_level(void)
{
	return in_interrupt() + in_nmi();
}

/* Whether the caller may sleep, and so whether a page fault may be served. */
static inline bool preemptible(void)
{
	return !preempt_count() && !in_interrupt() && !irqs_disabled();
}

#endif
