/*
 * A thread's CPU state. The kernel uses no FPU or vector registers, so they hold the user's
 * values for as long as a task is on the CPU.
 */
#include "x86.h"

#include <arch/machine.h>
#include <kernel/syscall.h>
#include <kernel/task.h>
#include <kernel/uaccess.h>

#define X87_DEFAULT_CONTROL 0x037f
#define MXCSR_DEFAULT 0x1f80

#define ARCH_SET_FS 0x1002
#define ARCH_GET_FS 0x1003

static const struct fpu_state initial_fpu = {
	.control = X87_DEFAULT_CONTROL,
	.mxcsr = MXCSR_DEFAULT,
};

struct pt_regs *task_regs(const struct task_struct *task)
{
	return (struct pt_regs *)((char *)task->stack + KERNEL_STACK_SIZE) - 1;
}

/* Clamps to USER_END, where nothing is ever mapped, so the program gets SIGSEGV. */
unsigned long safe_user_ip(unsigned long ip)
{
	return min(ip, USER_END);
}

void fpu_reset(void)
{
	fpu_load(&initial_fpu);
}

static void set_fs_base(unsigned long base)
{
	preempt_disable();
	current->thread.fsbase = base;
	wrmsr(MSR_FS_BASE, base);
	preempt_enable();
}

void arch_start_program(unsigned long ip, unsigned long sp)
{
	*task_regs(current) = (struct pt_regs){
		.orig_ax = task_regs(current)->orig_ax, /* for the exit events */
		.ip = safe_user_ip(ip),
		.cs = USER_CS,
		.flags = RFLAGS_FIXED | RFLAGS_IF,
		.sp = sp,
		.ss = USER_DS,
	};
	fpu_reset();
	set_fs_base(0);
}

void arch_thread_init(struct task_struct *task, void (*first)(void))
{
	struct switch_frame *frame = (struct switch_frame *)task_regs(task) - 1;

	*frame = (struct switch_frame){
		.bx = (unsigned long)first,
		.ip = (unsigned long)thread_start,
	};
	task->thread.sp = (unsigned long)frame;
	task->thread.fpu = initial_fpu;
}

void arch_thread_copy(struct task_struct *child, unsigned long sp)
{
	struct pt_regs *regs = task_regs(child);

	*regs = *task_regs(current);
	regs->ax = 0;
	if (sp)
		regs->sp = sp;
	fpu_save(&child->thread.fpu);
	child->thread.fsbase = current->thread.fsbase;
}

/* Not traced: it returns before a tracer hears that the task is back, and so seems to sleep. */
__attribute__((no_instrument_function)) struct task_struct *arch_switch_to(struct task_struct *next)
{
	struct cpu_local *local = &cpu_locals[cpu_id()];
	struct task_struct *previous = current;

	/* The idle tasks have no user state. */
	if (previous->process)
		fpu_save(&previous->thread.fpu);
	if (next->process) {
		fpu_load(&next->thread.fpu);
		wrmsr(MSR_FS_BASE, next->thread.fsbase);
		cpu_set_stack_top((unsigned long)next->stack + KERNEL_STACK_SIZE);
	}
	local->task = next;
	local->pid = next->pid;
	return switch_stacks(previous, &previous->thread.sp, next->thread.sp);
}

SYSCALL_DEFINE2(arch_prctl, int, option, unsigned long, arg2)
{
	switch (option) {
	case ARCH_SET_FS:
		if (arg2 >= USER_END)
			return -EPERM;
		set_fs_base(arg2);
		return 0;
	case ARCH_GET_FS:
		return put_user(current->thread.fsbase, (unsigned long __user *)arg2);
	default:
		syscall_unsupported("arch_prctl: options other than ARCH_SET_FS and ARCH_GET_FS");
		return -EINVAL;
	}
}
