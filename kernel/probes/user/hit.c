/* A program's breakpoint: running its probes, awaiting the return, and choosing where it goes on.
 */
#include "user.h"
#include <arch/site.h>
#include <arch/traps.h>
#include <kernel/event_sources.h>
#include <kernel/task_hooks.h>

#define SIGNALS_OF_FAULTS \
	(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE))

static DEFINE_TASK_LOCAL(const struct user_site *, entered); /* while its probes run */

/* Unlike the kernel's probes, these may wait for a page. What they read lies in at most two. */
static void bring_in(u64 address)
{
	for (int page = 0; page < 2 && address < USER_END; page++, address += PAGE_SIZE) {
		if (!paging_translate(address))
			mm_resolve(current->mm, address, false);
	}
}

/* Returns whether the site has probes of the other sort. */
static __always_inline bool fire(const struct user_site *site, const struct pt_regs *regs,
				 unsigned long address, bool at_return)
{
	bool others = false;

	for (struct user_probe *probe = trace_acquire(site->probes); probe;
	     probe = trace_acquire(probe->next)) {
		struct probe_place *place = place_of_user_probe(probe);

		if (place->at_return != at_return) {
			others = true;
			continue;
		}
		const struct probe_hit hit = { .place = place,
					       .data = regs,
					       .stack = regs->sp,
					       .addresses = { address, regs->ip } };

		if (place->count)
			fetch_foresee(&hit, bring_in);
		preempt_disable();
		probe_fire(place, &hit);
		preempt_enable();
	}
	return others;
}

/* Replaces the return address, if the program itself could. */
static bool await_return(unsigned long function, unsigned long stack)
{
	const struct vma *vma = vma_find(current->mm, stack);
	unsigned long *word, slot;

	if (!vma || !(vma->prot & PROT_WRITE) || PAGE_OFFSET(stack) > PAGE_SIZE - sizeof(*word))
		return false;
	word = mm_resolve(current->mm, stack, true);
	slot = IS_ERR(word) ? 0 : slot_for_return(function, *word);
	if (slot)
		*word = slot;
	return slot;
}

static const struct user_site *site_at(unsigned long address)
{
	const struct vma *vma = vma_find(current->mm, address);

	return vma && vma->start <= address ? user_site_at(vma, address) : NULL;
}

/* Without a slot the instruction must run in its place, so this process loses the breakpoint. */
static bool enter(const struct user_site *site, struct pt_regs *regs, unsigned long address)
{
	unsigned long slot = slot_for_instruction(address, site);
	bool awaited;

	regs->ip = address;
	if (!slot) {
		user_site_missed(site, false);
		return !user_code_write(current->mm, address, (u8)site->instruction.words[0]);
	}
	task_local(current, entered) = site;
	awaited = fire(site, regs, address, false);
	task_local(current, entered) = NULL;
	if (awaited && !await_return(address, regs->sp))
		user_site_missed(site, true);
	regs->ip = slot;
	return true;
}

static bool leave(const struct slot *slot, struct pt_regs *regs)
{
	unsigned long function = slot->address, caller = slot->caller;
	const struct user_site *site = site_at(function);

	if (caller >= USER_END)
		return false;
	regs->ip = slot_real_caller(caller);
	if (site)
		fire(site, regs, function, true);
	regs->ip = caller;
	return true;
}

/* A breakpoint that was taken out after it trapped. `int $3` is the program's own. */
static bool is_gone(unsigned long address)
{
	const u8 *byte = mm_resolve(current->mm, address, false), *before;

	if (IS_ERR(byte) || *byte == BREAKPOINT_OPCODE)
		return false;
	before = mm_resolve(current->mm, address - 1, false);
	return *byte != 3 || IS_ERR(before) || *before != INTERRUPT_OPCODE;
}

static bool handle(struct pt_regs *regs)
{
	unsigned long address = regs->ip - 1;
	const struct vma *vma = vma_find(current->mm, address);
	const struct user_site *site;
	const struct slot *slot;

	if (vma && vma->start <= address && (site = user_site_at(vma, address)))
		return enter(site, regs, address);
	if (vma && vma_has_slots(vma) && (slot = return_slot_at(address)))
		return leave(slot, regs);
	if (!is_gone(address))
		return false;
	regs->ip = address;
	return true;
}

static bool on_breakpoint(struct pt_regs *regs)
{
	bool ours;

	irq_enable();
	mm_lock(current->mm);
	ours = handle(regs);
	mm_unlock(current->mm);
	irq_disable();
	return ours;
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

	mm_lock(current->mm);
	vma = vma_find(current->mm, start);
	slot = vma && vma->start <= start && vma_has_slots(vma) ? paging_translate(start) : NULL;
	if (slot && slot->address && slot->code[0] != BREAKPOINT_OPCODE &&
	    (done ? done == SYSCALL_SIZE && slot->instruction.words[0] == SYSCALL_OPCODE
		  : faulted)) {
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
