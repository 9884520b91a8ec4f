/* A program's breakpoint: running its probes, awaiting the return, and choosing where it goes on.
 */
#include "user.h"
#include <arch/site.h>
#include <arch/traps.h>
#include <kernel/event_sources.h>
#include <kernel/hash.h>
#include <kernel/task_hooks.h>
#include <kernel/uaccess.h>

#define SIGNALS_OF_FAULTS \
	(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE))

#define KNOWN_BITS 6

/* What a breakpoint means. */
struct target {
	const struct user_site *site; /* or NULL */
	unsigned long next;	      /* where the thread goes on; 0 if the breakpoint is its own */
	unsigned long function, caller; /* for a return: from where, and really to where; else 0 */
};

/*
 * What each CPU has looked up lately, so that most hits take no lock. The key is a breakpoint's
 * address; or a function's and a caller's, and then `next` is their return slot. Preemption off.
 */
static struct known {
	const struct mm_struct *mm;
	unsigned long address, caller, generation;
	struct target target;
} known[MAX_CPUS][1 << KNOWN_BITS];

static DEFINE_TASK_LOCAL(const struct user_site *, entered); /* while its probes run */

static __always_inline struct known *entry_for(unsigned long address, unsigned long caller)
{
	return &known[cpu_id()][(address + caller) * GOLDEN_RATIO >> (64 - KNOWN_BITS)];
}

static __always_inline const struct target *recall(unsigned long address, unsigned long caller)
{
	const struct known *entry = entry_for(address, caller);

	return entry->address == address && entry->caller == caller && entry->mm == current->mm &&
			       entry->generation == trace_acquire(user_generation)
		       ? &entry->target
		       : NULL;
}

static struct probe_hit hit_of(const struct user_probe *probe, const struct pt_regs *regs,
			       unsigned long address)
{
	return (struct probe_hit){ .place = place_of_user_probe(probe),
				   .data = regs,
				   .stack = regs->sp,
				   .addresses = { address, regs->ip } };
}

/* Unlike the kernel's probes, these may wait for a page. What they read lies in at most two. */
static void bring_in(u64 address)
{
	for (int page = 0; page < 2 && address < USER_END; page++, address += PAGE_SIZE) {
		if (!paging_translate(address))
			mm_resolve(current->mm, address, false);
	}
}

/* Returns whether any of the site's probes reads memory. */
static bool foresee(const struct user_site *site, const struct pt_regs *regs, unsigned long address,
		    bool at_return)
{
	bool reads = false;

	for_each_user_probe(probe, site) {
		const struct probe_hit hit = hit_of(probe, regs, address);

		reads |= fetch_reads_memory(hit.place);
		if (hit.place->at_return == at_return)
			fetch_foresee(&hit, bring_in);
	}
	return reads;
}

/*
 * Whether the trap came from the two bytes of `int $3`, which no probe uses. Context: interrupts
 * off since the trap, so that a breakpoint's removal still waits for this CPU's TLB flush.
 */
static bool is_long_breakpoint(unsigned long address)
{
	const pte_t *entry = paging_find(current->mm->root, address);
	pte_t mapped = entry ? READ_ONCE(*entry) : 0;

	return mapped &&
	       ((u8 *)page_address(pte_page(mapped)))[PAGE_OFFSET(address)] != BREAKPOINT_OPCODE;
}

/* A breakpoint that was taken out after it trapped. */
static bool is_gone(unsigned long address)
{
	const u8 *byte = mm_resolve(current->mm, address, false);

	return !IS_ERR(byte) && *byte != BREAKPOINT_OPCODE;
}

static const struct user_site *site_at(unsigned long address)
{
	const struct vma *vma = vma_find(current->mm, address);

	return vma && vma->start <= address && !vma->shared ? user_site_at(vma, address) : NULL;
}

static struct target target_at(unsigned long address, int *err)
{
	const struct user_site *site = site_at(address);
	const struct slot *slot = site ? NULL : return_slot_at(address);
	unsigned long next;

	if (slot && (next = READ_ONCE(slot->caller)) < USER_END)
		return (struct target){ site_at(slot->address), next, slot->address,
					slot_real_caller(next) };
	if (!site)
		return (struct target){ .next = is_gone(address) ? address : 0 };
	next = slot_for_instruction(address, site);
	if (next)
		return (struct target){ .site = site, .next = next };

	/* Without a slot the instruction must run in its place, so the breakpoint goes. */
	user_site_missed(site, false);
	*err = user_code_write(current->mm, address, (u8)site->instruction.words[0]);
	return (struct target){ .next = address };
}

/* Returns with preemption off, which keeps the site. */
static __noinline const struct target *look_up(struct pt_regs *regs, unsigned long address)
{
	unsigned long generation = trace_acquire(user_generation);
	bool is_own = is_long_breakpoint(address), keeps;
	struct target target;
	struct known *entry;
	int err = 0;

	raw_irq_enable();
	mm_lock(current->mm);
	target = is_own ? (struct target){ 0 } : target_at(address, &err);
	if (err == -ENOMEM) {
		/* The thread will trap again, and cannot go on until there is memory. */
		mm_unlock(current->mm);
		oom_kill();
		mm_lock(current->mm);
	}
	regs->ip = target.caller ?: address;
	keeps = target.site &&
		!foresee(target.site, regs, target.function ?: address, target.function);
	preempt_disable();
	mm_unlock(current->mm);
	entry = entry_for(address, 0);
	*entry = (struct known){ keeps ? current->mm : NULL, address, 0, generation, target };
	return &entry->target;
}

/* Returns whether the site has probes of the other sort. */
static __always_inline bool fire(const struct user_site *site, const struct pt_regs *regs,
				 unsigned long address, bool at_return)
{
	bool others = false;

	for_each_user_probe(probe, site) {
		if (place_of_user_probe(probe)->at_return == at_return) {
			const struct probe_hit hit = hit_of(probe, regs, address);

			probe_fire(place_of_user_probe(probe), &hit);
		} else {
			others = true;
		}
	}
	return others;
}

/* If there is no caller or no slot for it, counts a miss and gives 0. */
static __noinline unsigned long find_return_slot(unsigned long function,
						 const unsigned long *caller)
{
	unsigned long generation = trace_acquire(user_generation), slot;
	const struct user_site *site;

	mm_lock(current->mm);
	slot = caller ? slot_for_return(function, *caller) : 0;
	if (!slot && (site = site_at(function)))
		user_site_missed(site, true);
	preempt_disable();
	if (slot)
		*entry_for(function, *caller) = (struct known){
			current->mm, function, *caller, generation, { .next = slot }
		};
	preempt_enable();
	mm_unlock(current->mm);
	return slot;
}

static void await_return(unsigned long function, unsigned long __user *word)
{
	const struct target *target;
	unsigned long caller, slot;

	if (get_user(caller, word) || !caller) {
		find_return_slot(function, NULL);
		return;
	}
	preempt_disable();
	target = recall(function, caller);
	slot = target ? target->next : 0;
	preempt_enable();
	slot = slot ?: find_return_slot(function, &caller);
	if (slot && put_user(slot, word))
		find_return_slot(function, NULL);
}

static bool on_breakpoint(struct pt_regs *regs)
{
	unsigned long address = regs->ip - 1, next;
	const struct target *target = recall(address, 0);
	bool awaited = false;

	if (target) {
		preempt_disable();
		raw_irq_enable();
	} else {
		target = look_up(regs, address);
	}
	next = target->next;
	if (target->site && target->function) {
		regs->ip = target->caller;
		fire(target->site, regs, target->function, true);
	} else if (target->site) {
		regs->ip = address;
		task_local(current, entered) = target->site;
		awaited = fire(target->site, regs, address, false);
		task_local(current, entered) = NULL;
	}
	preempt_enable();
	regs->ip = next ?: address + 1;
	if (awaited)
		await_return(address, (unsigned long __user *)regs->sp);
	raw_irq_disable();
	return next;
}

TABLE_ENTRY(breakpoint_hook) = { .handle = on_breakpoint, .user = true };

/*
 * A signal's handler sees the instruction's own address if that faulted, and the next after a
 * system call. A thread that was only interrupted stays in the slot, or it would hit twice.
 */
static void leave_slot(struct signal_info *info)
{
	struct pt_regs *regs = task_regs(current);
	unsigned long start = ALIGN_DOWN(regs->ip, sizeof(struct slot)), done = regs->ip - start;
	const struct slot *slot;
	const struct vma *vma;
	bool faulted = info->si_code > 0 && (SIGNAL_BIT(info->si_signo) & SIGNALS_OF_FAULTS);

	if (!READ_ONCE(slots_exist) || (done ? done != SYSCALL_SIZE : !faulted))
		return;
	mm_lock(current->mm);
	vma = vma_find(current->mm, start);
	slot = vma && vma->start <= start && vma_has_slots(vma) ? paging_translate(start) : NULL;
	if (slot && slot->address && slot->self != start &&
	    (!done || slot->instruction.words[0] == SYSCALL_OPCODE)) {
		if (faulted && info->si_addr == regs->ip)
			info->si_addr = slot->address;
		regs->ip = slot->address + done;
	}
	mm_unlock(current->mm);
}

TABLE_ENTRY(task_hooks) = { .signalled = leave_slot };

/* At a function's first instruction, no frame has its caller yet. */
static bool at_function_entry(void)
{
	const struct user_site *site = in_interrupt() ? NULL : task_local(current, entered);

	return site && instruction_starts_function((const u8 *)&site->instruction);
}

TABLE_ENTRY(user_stack_hook) = { slot_real_caller, at_function_entry };
