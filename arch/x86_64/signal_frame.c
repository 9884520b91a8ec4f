/* The frame in which a signal handler finds the interrupted state, and the return through it. */
#include "x86.h"

#include <arch/machine.h>
#include <kernel/syscall.h>
#include <kernel/task.h>
#include <kernel/uaccess.h>

#define RED_ZONE_SIZE 128
#define STACK_ALIGNMENT 16
#define RFLAGS_USER_WRITABLE (RFLAGS_ARITHMETIC | RFLAGS_TF | RFLAGS_DF | RFLAGS_RF | RFLAGS_AC)

#define FXSAVE_SIZE offsetof(struct fpu_state, header)
/* How a program knows that the frame holds more than the FXSAVE image. */
#define UC_FP_XSTATE 0x1
#define FP_XSTATE_MAGIC1 0x46505853U
#define FP_XSTATE_MAGIC2 0x46505845U

/* clang-format off */
#define SAVED_REGISTERS(X) \
	X(r8) X(r9) X(r10) X(r11) X(r12) X(r13) X(r14) X(r15) \
	X(di) X(si) X(bp) X(bx) X(dx) X(ax) X(cx) X(sp)
/* clang-format on */

struct sigcontext {
	unsigned long r8, r9, r10, r11, r12, r13, r14, r15;
	unsigned long di, si, bp, bx, dx, ax, cx, sp, ip, flags;
	u16 cs, gs, fs, ss;
	unsigned long error_code, trap_number, old_mask, fault_address;
	struct fpu_state __user *fpu;
	unsigned long reserved[8];
};

struct ucontext {
	unsigned long flags, link;
	stack_t stack;
	struct sigcontext machine;
	sigset_t blocked;
};

struct signal_frame {
	unsigned long return_address;
	struct ucontext context;
	siginfo_t info;
};

_Static_assert(sizeof(struct sigcontext) == 256 && sizeof(struct ucontext) == 304,
	       "Linux's layout");

static void save_context(struct sigcontext *context, const struct pt_regs *regs)
{
#define SAVE(name) context->name = regs->name;
	SAVED_REGISTERS(SAVE)
	context->ip = regs->ip;
	context->flags = regs->flags;
	context->cs = regs->cs;
	context->ss = regs->ss;
	context->error_code = current->thread.error_code;
	context->trap_number = current->thread.trap_nr;
	context->fault_address = current->thread.cr2;
}

/* Takes from the frame only what the program could have set by itself. */
static void restore_context(struct pt_regs *regs, const struct sigcontext *context)
{
#define RESTORE(name) regs->name = context->name;
	SAVED_REGISTERS(RESTORE)
	regs->ip = safe_user_ip(context->ip);
	regs->flags = RFLAGS_FIXED | RFLAGS_IF | (context->flags & RFLAGS_USER_WRITABLE);
	regs->orig_ax = NOT_A_SYSCALL;
}

static size_t saved_fpu_size(void)
{
	return cpu_features.avx ? sizeof(struct fpu_state) + sizeof(u32) : FXSAVE_SIZE;
}

static int save_fpu(struct fpu_state __user *destination)
{
	struct fpu_state fpu = { 0 };

	fpu_save(&fpu);
	if (!cpu_features.avx)
		return copy_to_user(destination, &fpu, FXSAVE_SIZE);
	fpu.layout.magic = FP_XSTATE_MAGIC1;
	fpu.layout.size_with_end_mark = saved_fpu_size();
	fpu.layout.parts = XCR0_X87_SSE_AVX;
	fpu.layout.size = sizeof(fpu);
	/* A handler that edits the FXSAVE image need not know of the header. */
	fpu.header.parts_in_use |= XCR0_X87_SSE;
	if (copy_to_user(destination, &fpu, sizeof(fpu)))
		return -EFAULT;
	return put_user(FP_XSTATE_MAGIC2, (u32 __user *)(destination + 1));
}

/* A reserved bit in MXCSR or in the header would make the load fault. */
static bool fpu_is_loadable(const struct fpu_state *fpu)
{
	u64 reserved = fpu->header.parts_in_use & ~XCR0_X87_SSE_AVX;

	for (size_t i = 0; i < ARRAY_SIZE(fpu->header.zeros); i++)
		reserved |= fpu->header.zeros[i];
	return !reserved && !(fpu->mxcsr & ~cpu_features.mxcsr_mask);
}

static int restore_fpu(const struct fpu_state __user *source)
{
	struct fpu_state fpu = { .header.parts_in_use = XCR0_X87_SSE };

	if (!source) {
		fpu_reset();
		return 0;
	}
	if (copy_from_user(&fpu, source, FXSAVE_SIZE))
		return -EFAULT;
	if (cpu_features.avx && fpu.layout.magic == FP_XSTATE_MAGIC1 &&
	    copy_from_user(&fpu, source, sizeof(fpu)))
		return -EFAULT;
	if (!fpu_is_loadable(&fpu))
		return -EFAULT;
	fpu_load(&fpu);
	return 0;
}

int arch_push_signal_frame(const struct sigaction *action, const struct signal_info *info,
			   sigset_t blocked)
{
	struct pt_regs *regs = task_regs(current);
	const stack_t *altstack = &current->altstack;
	bool on_altstack = signal_on_altstack(regs->sp);
	unsigned long top = regs->sp - RED_ZONE_SIZE, fpu, sp;
	struct signal_frame frame = {
		.return_address = action->sa_restorer,
		.context = { .stack = signal_get_altstack(), .blocked = blocked },
		.info.info = *info,
	};

	if ((action->sa_flags & SA_ONSTACK) && altstack->ss_size && !on_altstack) {
		top = altstack->ss_sp + altstack->ss_size;
		on_altstack = true;
	}
	fpu = ALIGN_DOWN(top - saved_fpu_size(), _Alignof(struct fpu_state));
	sp = ALIGN_DOWN(fpu - sizeof(frame), STACK_ALIGNMENT) - sizeof(frame.return_address);
	if (!(action->sa_flags & SA_RESTORER) || (on_altstack && !signal_on_altstack(sp)))
		return -EFAULT;

	save_context(&frame.context.machine, regs);
	frame.context.flags = cpu_features.avx ? UC_FP_XSTATE : 0;
	frame.context.machine.old_mask = blocked;
	frame.context.machine.fpu = (void __user *)fpu;
	if (save_fpu((void __user *)fpu) || copy_to_user((void __user *)sp, &frame, sizeof(frame)))
		return -EFAULT;

	regs->di = info->si_signo;
	regs->si = sp + offsetof(struct signal_frame, info);
	regs->dx = sp + offsetof(struct signal_frame, context);
	regs->ax = 0;
	regs->sp = sp;
	regs->ip = safe_user_ip(action->sa_handler);
	regs->flags &= ~(RFLAGS_TF | RFLAGS_DF | RFLAGS_RF);
	fpu_reset();
	return 0;
}

/* The handler's RET has popped the return address, so the stack pointer is at the context. */
SYSCALL_DEFINE0(rt_sigreturn)
{
	struct pt_regs *regs = task_regs(current);
	struct ucontext context;

	if (copy_from_user(&context, (void __user *)regs->sp, sizeof(context)) ||
	    restore_fpu(context.machine.fpu)) {
		signal_force(SIGSEGV, SI_KERNEL, 0);
		return 0;
	}
	restore_context(regs, &context.machine);
	signal_set_blocked(context.blocked);
	/* Ignore the error: the alternate stack must not change while a handler runs on it. */
	signal_set_altstack(&context.stack);
	return (long)regs->ax;
}
