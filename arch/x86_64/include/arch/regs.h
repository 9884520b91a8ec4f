/* The registers that every entry to the kernel saves, and the rest of a thread's CPU state. */
#ifndef ARCH_REGS_H
#define ARCH_REGS_H

#include <kernel/types.h>

/* The layout of Linux's struct pt_regs, which BPF programs and perf expect. */
struct pt_regs {
	unsigned long r15, r14, r13, r12, bp, bx;
	unsigned long r11, r10, r9, r8, ax, cx, dx, si, di;
	unsigned long orig_ax; /* the system call's number, or NOT_A_SYSCALL */
	unsigned long ip, cs, flags, sp, ss;
};

#define NOT_A_SYSCALL (~0UL)

/* The XSAVE image of x87, SSE and AVX. Without AVX, only the FXSAVE image at its start is used. */
struct fpu_state {
	u16 control, status, tags, opcode;
	u64 ip, dp;
	u32 mxcsr, mxcsr_mask;
	u8 registers[384];
	u8 reserved[48];
	struct { /* In a signal frame, tells the program what follows. The CPU ignores it. */
		u32 magic, size_with_end_mark;
		u64 parts;
		u32 size, unused[7];
	} layout;
	struct {
		u64 parts_in_use;
		u64 zeros[7];
	} header;
	u8 ymm_high_halves[256];
} __attribute__((aligned(64)));

/* Valid while the thread is switched out. */
struct thread_struct {
	struct fpu_state fpu;
	unsigned long sp;
	unsigned long fsbase;			/* always valid */
	unsigned long trap_nr, error_code, cr2; /* for the next signal frame */
};

struct task_struct;

static inline bool user_mode(const struct pt_regs *regs)
{
	return regs->cs & 3;
}

static inline long regs_syscall_number(const struct pt_regs *regs)
{
	return (long)regs->orig_ax;
}

static inline unsigned long regs_syscall_argument(const struct pt_regs *regs, unsigned int index)
{
	const unsigned long *const places[] = { &regs->di,  &regs->si, &regs->dx,
						&regs->r10, &regs->r8, &regs->r9 };

	return *places[index];
}

/* The user registers of a task that is in the kernel. */
struct pt_regs *task_regs(const struct task_struct *task);

/* To the log, for a panic. */
void regs_print(const struct pt_regs *regs);

/* For execve: the current task returns to `ip` and `sp` with fresh registers, FPU and TLS. */
void arch_start_program(unsigned long ip, unsigned long sp);

#endif
