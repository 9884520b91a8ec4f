/*
 * Rewrites instructions while no other CPU is executing any that could be rewritten.
 *
 * The patcher asks every other CPU to hold, and writes only once all have answered. A held CPU
 * stays in hold(), where only VECTOR_HOLD can reach it, and serialises before it leaves. That meets
 * Intel's and AMD's rules for cross-modified code, and keeps QEMU from reusing a stale translation.
 *
 * - Neither a CPU that takes part nor its way here (entry.S, trap_dispatch, irq_dispatch) passes
 *   a site.
 * - A CPU that takes part puts off any NMI, and sends it to itself again afterwards.
 * - A CPU that spins for a lock with interrupts off polls for the request, because the lock's
 *   holder may be held already.
 * - Held CPUs halt rather than spin, which leaves a busy host's cores to those yet to answer.
 */
#include "x86.h"

#include <arch/clock.h>
#include <arch/paging.h>
#include <arch/site.h>
#include <arch/text_patch.h>
#include <arch/traps.h>
#include <kernel/init.h>
#include <kernel/page.h>
#include <kernel/printk.h>
#include <kernel/smp.h>
#include <kernel/string.h>

#define PRIORITY_CLASS(vector) ((vector) >> 4)

static cpumask_t unanswered;	    /* atomic: asked to hold, and not yet holding */
static unsigned long batches_done;  /* atomic */
static cpumask_t held_cpus;	    /* the trace lock */
static unsigned long patcher_flags; /* the trace lock */

static u64 all_held_at; /* the trace lock */
struct text_patch_cost text_patch_cost;

/* Each belongs to one CPU, its NMIs included. */
static struct {
	bool taking_part, nmi_deferred;
} participants[MAX_CPUS];

__notrace bool text_patch_defers_nmi(void)
{
	unsigned int cpu = cpu_id();

	if (!participants[cpu].taking_part)
		return false;
	participants[cpu].nmi_deferred = true;
	return true;
}

static void join(unsigned int cpu)
{
	WRITE_ONCE(participants[cpu].taking_part, true);
	barrier();
}

static void leave(unsigned int cpu)
{
	cpuid(0); /* discards any instructions that were fetched before the patch */
	WRITE_ONCE(participants[cpu].taking_part, false);
	if (__atomic_exchange_n(&participants[cpu].nmi_deferred, false, __ATOMIC_SEQ_CST))
		nmi_send(cpu);
}

static void hold(unsigned int cpu)
{
	unsigned long batch = __atomic_load_n(&batches_done, __ATOMIC_ACQUIRE);

	join(cpu);
	write_cr8(PRIORITY_CLASS(VECTOR_HOLD) - 1);
	__atomic_fetch_and(&unanswered, ~CPU_BIT(cpu), __ATOMIC_SEQ_CST);
	while (__atomic_load_n(&batches_done, __ATOMIC_ACQUIRE) == batch)
		cpu_wait_for_interrupt();
	write_cr8(0);
	leave(cpu);
}

__notrace void text_patch_poll(void)
{
	unsigned int cpu = cpu_id();

	/* The interrupt that ends a hold comes here too, and may also announce the next batch. */
	while (!participants[cpu].taking_part &&
	       (__atomic_load_n(&unanswered, __ATOMIC_ACQUIRE) & CPU_BIT(cpu)))
		hold(cpu);
}

static void interrupt_held_cpus(void)
{
	for (cpumask_t left = held_cpus; left; left &= left - 1)
		apic_send(__builtin_ctz(left), VECTOR_HOLD);
}

/* Both have a site, so they run only while this CPU takes no part. */
static __notrace __noinline void shut_out_interrupts(bool shut)
{
	if (shut)
		patcher_flags = irq_save();
	else
		irq_restore(patcher_flags);
}

__notrace void text_patch_begin(void)
{
	u64 began;

	shut_out_interrupts(true);
	began = clock_ns();
	join(cpu_id());
	held_cpus = cpus_online() & ~CPU_BIT(cpu_id());
	__atomic_store_n(&unanswered, held_cpus, __ATOMIC_SEQ_CST);
	interrupt_held_cpus();
	while (__atomic_load_n(&unanswered, __ATOMIC_ACQUIRE))
		cpu_relax();
	all_held_at = clock_ns();
	text_patch_cost = (struct text_patch_cost){ .gathering_ns = all_held_at - began };
}

/* The direct map has the text too, writable but not executable. A module's pages are scattered. */
__notrace void text_patch_write(void *address, const void *bytes, size_t length)
{
	KASSERT(participants[cpu_id()].taking_part);
	text_patch_cost.writes++;
	for (size_t done = 0, part; done < length; done += part) {
		unsigned long at = (unsigned long)address + done;
		void *to = at < (unsigned long)_end ? phys_to_virt(virt_to_phys((void *)at))
						    : (void *)paging_translate(at);

		part = min(length - done, PAGE_SIZE - PAGE_OFFSET(at));
		/* A whole site is by far the commonest, and takes two moves rather than a call. */
		if (part == SITE_SIZE)
			__builtin_memcpy(to, (const char *)bytes + done, SITE_SIZE);
		else
			memcpy(to, (const char *)bytes + done, part);
	}
}

__notrace void text_patch_branch(unsigned long address, u8 opcode, unsigned long target)
{
	s32 distance = (s32)(target - (address + SITE_SIZE));
	u8 code[SITE_SIZE] = { SITE_NOP };

	if (target) {
		code[0] = opcode;
		__builtin_memcpy(&code[1], &distance, sizeof(distance));
	}
	text_patch_write((void *)address, code, sizeof(code));
}

__notrace void text_patch_end(void)
{
	text_patch_cost.holding_ns = clock_ns() - all_held_at;
	__atomic_add_fetch(&batches_done, 1, __ATOMIC_SEQ_CST);
	interrupt_held_cpus();
	leave(cpu_id());
	shut_out_interrupts(false);
}
