/*
 * The part of patching that is the same everywhere. An architecture's file includes it last.
 *
 * Code is written only while every other CPU that has joined stands in trace_patch_poll() with
 * interrupts off, and each discards what it has fetched before it goes on. So no write need be
 * atomic or aligned. Only one instruction changes at each place, so a task that was preempted there
 * resumes at the start of an instruction, old or new.
 */
#include <trace/image.h>

static unsigned batch;	 /* atomic: odd while CPUs are to hold */
static unsigned patcher; /* atomic: the CPU that made it odd */

static struct {
	unsigned joined;  /* atomic */
	unsigned held_in; /* atomic: the last batch that it held for */
} cpus[TRACE_CPU_LIMIT];

/* So that the section's bounds exist in a kernel that has no site yet. */
__asm__(".pushsection __jump_table, \"a\", @progbits\n.popsection");

__attribute__((__weak__)) void trace_port_interrupt_cpu(unsigned cpu)
{
	(void)cpu;
}

void trace_patch_poll(void)
{
	unsigned long flags;
	unsigned cpu, seen;

	if (trace_acquire(batch) % 2 == 0)
		return;
	flags = arch_irq_save();
	cpu = trace_port_cpu();
	while ((seen = trace_acquire(batch)) % 2 && trace_load(patcher) != cpu) {
		trace_publish(cpus[cpu].held_in, seen);
		arch_relax();
	}
	arch_refetch();
	arch_irq_restore(flags);
}

/* Either a patcher sees that this CPU has joined, or this CPU sees the batch. */
void trace_patch_join(void)
{
	trace_store(cpus[trace_port_cpu()].joined, 1);
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	trace_patch_poll();
	arch_refetch();
}

struct hold {
	bool begun;
	unsigned long flags, protection;
};

/* Does nothing the second time, so a request that changes no code stops no CPU. */
static void hold_others(struct hold *hold)
{
	unsigned self, count, number = batch + 1;

	if (hold->begun)
		return;
	hold->begun = true;
	hold->flags = arch_irq_save();
	self = trace_port_cpu();
	count = trace_port_cpu_count();
	trace_store(patcher, self);
	trace_publish(batch, number);
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	for (unsigned cpu = 0; cpu < count; cpu++) {
		if (cpu != self && trace_load(cpus[cpu].joined))
			trace_port_interrupt_cpu(cpu);
	}
	for (unsigned cpu = 0; cpu < count; cpu++) {
		while (cpu != self && trace_load(cpus[cpu].joined) &&
		       trace_acquire(cpus[cpu].held_in) != number)
			arch_relax();
	}
	hold->protection = arch_unprotect();
}

static void release_others(const struct hold *hold)
{
	if (!hold->begun)
		return;
	arch_protect(hold->protection);
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	trace_publish(batch, batch + 1);
	arch_refetch();
	arch_irq_restore(hold->flags);
}

static void patch_range(struct hold *hold, const struct trace_site *site,
			const struct trace_site *end)
{
	for (; site < end; site++) {
		bool wanted = site->tracepoint->probes;

		if (arch_site_is_on(site->code) != wanted) {
			hold_others(hold);
			arch_site_write(site->code, wanted ? site->target : 0);
		}
	}
}

void trace_port_patch(const struct trace_site *first, const struct trace_site *end)
{
	struct hold hold = { 0 };

	patch_range(&hold, first, end);
	trace_for_each(image, trace_images ? trace_images->next : NULL)
		patch_range(&hold, image->sections.sites, image->sections.sites_end);
	release_others(&hold);
}

#if TRACE_WITH_FUNCTIONS
#include "tracing_functions.h"
#endif
