/* The C side of entry.S: system calls, exceptions, and the way back to user mode. */
#include "x86.h"

#include <arch/machine.h>
#include <arch/traps.h>
#include <kernel/mm.h>
#include <kernel/printk.h>
#include <kernel/sched.h>
#include <kernel/task.h>
#include <uapi/unistd.h>

#define SYSCALL_INSTRUCTION_SIZE 2

/* The exception flags, in the x87 status word and MXCSR alike. */
#define FP_INVALID 0x01
#define FP_DENORMAL 0x02
#define FP_DIVIDE_BY_ZERO 0x04
#define FP_OVERFLOW 0x08
#define FP_UNDERFLOW 0x10
#define MXCSR_MASKS_SHIFT 7

/* What each exception means to a user program. A program cannot cause those without a signal. */
static const struct exception {
	const char *name;
	int signal, code;
} exceptions[EXCEPTION_COUNT] = {
	[VECTOR_DIVIDE_ERROR] = { "divide error", SIGFPE, FPE_INTDIV },
	[VECTOR_DEBUG] = { "debug trap", SIGTRAP, TRAP_TRACE },
	[VECTOR_BREAKPOINT] = { "breakpoint", SIGTRAP, SI_KERNEL },
	[VECTOR_INVALID_OPCODE] = { "invalid opcode", SIGILL, ILL_ILLOPN },
	[VECTOR_SEGMENT_NOT_PRESENT] = { "segment not present", SIGBUS, SI_KERNEL },
	[VECTOR_STACK_FAULT] = { "stack fault", SIGBUS, SI_KERNEL },
	[VECTOR_GENERAL_PROTECTION] = { "general protection fault", SIGSEGV, SI_KERNEL },
	[VECTOR_X87_ERROR] = { "x87 error", SIGFPE, 0 },
	[VECTOR_ALIGNMENT_CHECK] = { "alignment check", SIGBUS, BUS_ADRALN },
	[VECTOR_SIMD_ERROR] = { "SIMD error", SIGFPE, 0 },
};

void regs_print(const struct pt_regs *regs)
{
	pr_emerg("rip %pS  rflags %08lx", (void *)regs->ip, regs->flags);
	pr_emerg("rax %016lx  rbx %016lx  rcx %016lx", regs->ax, regs->bx, regs->cx);
	pr_emerg("rdx %016lx  rsi %016lx  rdi %016lx", regs->dx, regs->si, regs->di);
	pr_emerg("rbp %016lx  rsp %016lx  r8  %016lx", regs->bp, regs->sp, regs->r8);
	pr_emerg("r9  %016lx  r10 %016lx  r11 %016lx", regs->r9, regs->r10, regs->r11);
	pr_emerg("r12 %016lx  r13 %016lx  r14 %016lx", regs->r12, regs->r13, regs->r14);
	pr_emerg("r15 %016lx  cr2 %016lx  cr3 %016lx", regs->r15, read_cr2(), read_cr3());
}

static int floating_point_code(unsigned int vector)
{
	struct fpu_state fpu = { 0 };
	u32 raised;

	fpu_save(&fpu);
	if (vector == VECTOR_X87_ERROR)
		raised = fpu.status & ~fpu.control;
	else
		raised = fpu.mxcsr & ~(fpu.mxcsr >> MXCSR_MASKS_SHIFT);

	if (raised & FP_INVALID)
		return FPE_FLTINV;
	if (raised & FP_DIVIDE_BY_ZERO)
		return FPE_FLTDIV;
	if (raised & FP_OVERFLOW)
		return FPE_FLTOVF;
	return raised & (FP_DENORMAL | FP_UNDERFLOW) ? FPE_FLTUND : FPE_FLTRES;
}

static __noinline void handle_exception(unsigned int vector, unsigned long error_code,
					struct pt_regs *regs)
{
	const struct exception *exception = &exceptions[vector];
	unsigned long address = vector == VECTOR_PAGE_FAULT ? read_cr2() : 0;
	int code = exception->code;

	irq_note_off(regs->flags);
	if (user_mode(regs)) {
		current->thread.trap_nr = vector;
		current->thread.error_code = error_code;
		current->thread.cr2 = address;
	}
	if (vector == VECTOR_PAGE_FAULT) {
		if (!mm_page_fault(regs, address, error_code))
			panic_at(regs, "page fault at %#lx, error code %#lx", address, error_code);
		irq_note_return(regs);
		return;
	}
	if (!exception->name)
		panic_at(regs, "unexpected exception %u", vector);
	if (!user_mode(regs))
		panic_at(regs, "%s, error code %#lx", exception->name, error_code);

	if (!code)
		code = floating_point_code(vector);
	signal_force(exception->signal, code, code == SI_KERNEL ? 0 : regs->ip);
	irq_note_return(regs);
}

__notrace void trap_dispatch(unsigned int vector, unsigned long error_code, struct pt_regs *regs)
{
	if (vector == VECTOR_BREAKPOINT) {
		table_for_each(hook, breakpoint_hook) {
			if (hook->user == user_mode(regs) && hook->handle(regs))
				return;
		}
	}
	if (vector < EXCEPTION_COUNT)
		handle_exception(vector, error_code, regs);
	else
		irq_dispatch(vector, regs);
}

void double_fault(struct pt_regs *regs)
{
	bool overflow = current && (unsigned long)current->stack - read_cr2() <= PAGE_SIZE;

	panic_at(regs, overflow ? "kernel stack overflow" : "double fault");
}

static bool has_user_work(void)
{
	return unlikely(need_resched() || signal_pending());
}

/* Entered and left with interrupts off, so that no work can arrive after the last check. */
void prepare_user_return(void)
{
	while (has_user_work()) {
		irq_note_off(RFLAGS_IF);
		if (need_resched()) {
			sched_preempt_user();
		} else {
			irq_enable();
			signal_deliver();
			irq_disable();
		}
		irq_note_return(task_regs(current));
	}
}

/* Entered with interrupts on, and left with them off. */
void syscall_leave(long result)
{
	if (unlikely(result <= -ERESTARTSYS && result >= -ERESTART_RESTARTBLOCK))
		signal_deliver();
	raw_irq_disable();
	if (has_user_work())
		prepare_user_return();
}

void arch_restart_syscall(const struct sigaction *action)
{
	struct pt_regs *regs = task_regs(current);
	unsigned long number = regs->orig_ax;
	bool restart = !action;

	if (number == NOT_A_SYSCALL)
		return;
	switch (-regs->ax) {
	case ERESTARTNOINTR:
		restart = true;
		break;
	case ERESTARTSYS:
		restart = !action || (action->sa_flags & SA_RESTART);
		break;
	case ERESTART_RESTARTBLOCK:
		number = __NR_restart_syscall;
		break;
	case ERESTARTNOHAND:
		break;
	default:
		return;
	}
	regs->orig_ax = NOT_A_SYSCALL;
	regs->ax = restart ? number : (unsigned long)-EINTR;
	if (restart)
		regs->ip -= SYSCALL_INSTRUCTION_SIZE;
}
