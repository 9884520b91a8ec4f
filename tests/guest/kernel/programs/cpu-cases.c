/* Exceptions, and register state that the kernel must keep or must not trust. */
#define _GNU_SOURCE
#include "../../programs/task-check.h"

#include <setjmp.h>
#include <ucontext.h>

#define NON_CANONICAL 0x8000000000000000UL
#define KERNEL_TEXT 0xffffffff80110000UL
#define FLAG_TF 0x100
#define FLAG_IF 0x200
#define FLAG_IOPL 0x3000
#define ARCH_SET_FS 0x1002

static sigjmp_buf escape;
static siginfo_t caught;
static volatile int steps;
static void (*tamper)(mcontext_t *machine);
static unsigned long wild_address;

static void catch_and_escape(int sig, siginfo_t *info, void *context)
{
	(void)context;
	caught = *info;
	siglongjmp(escape, sig);
}

#define CHECK_RAISES(sig, instructions)                                                     \
	do {                                                                                \
		handle(sig, catch_and_escape, 0);                                           \
		caught.si_signo = 0;                                                        \
		if (!sigsetjmp(escape, 1))                                                  \
			__asm__ volatile(instructions : : : "rax", "rcx", "rdx", "memory"); \
		CHECK(caught.si_signo == (sig));                                            \
	} while (0)

static void exceptions_become_signals(void)
{
	CHECK_RAISES(SIGFPE, "xor %%ecx, %%ecx; div %%ecx");
	CHECK(caught.si_code == FPE_INTDIV);
	CHECK_RAISES(SIGILL, "ud2");
	CHECK(*(unsigned short *)caught.si_addr == 0x0b0f);
	CHECK_RAISES(SIGTRAP, "int3");
	CHECK_RAISES(SIGSEGV, "cli");
	CHECK_RAISES(SIGSEGV, "hlt");
	CHECK_RAISES(SIGSEGV, "outb %%al, $0xf4");
	CHECK_RAISES(SIGSEGV, "int $2");
	CHECK_RAISES(SIGSEGV, "int $0xf0");
	CHECK_RAISES(SIGSEGV, "mov $0x18, %%eax; mov %%eax, %%ss");
	CHECK_RAISES(SIGSEGV, "movabs 0xffffffff80110000, %%rax");
	CHECK(caught.si_addr == (void *)KERNEL_TEXT);
}

static void call_tamper(int sig, siginfo_t *info, void *context)
{
	(void)sig, (void)info;
	tamper(&((ucontext_t *)context)->uc_mcontext);
}

static void return_through_tampered_frame(void)
{
	unsigned long flags;

	handle(SIGUSR1, call_tamper, 0);
	raise(SIGUSR1);
	flags = __builtin_ia32_readeflags_u64();
	CHECK((flags & FLAG_IF) && !(flags & FLAG_IOPL));
}

/* With %rcx and %r11 to match, the kernel would choose SYSRET. */
static void set_wild_ip(mcontext_t *machine)
{
	machine->gregs[REG_RIP] = machine->gregs[REG_RCX] = (greg_t)wild_address;
	machine->gregs[REG_R11] = machine->gregs[REG_EFL];
}

static void set_privileges(mcontext_t *machine)
{
	machine->gregs[REG_EFL] = FLAG_IOPL;
	machine->gregs[REG_CSGSFS] = 0x10;
}

static void set_reserved_mxcsr(mcontext_t *machine)
{
	machine->fpregs->mxcsr = ~0U;
}

static void set_wild_fpu(mcontext_t *machine)
{
	machine->fpregs = (void *)KERNEL_TEXT;
}

static void enter_wild_handler(void)
{
	signal(SIGUSR1, (void (*)(int))wild_address);
	raise(SIGUSR1);
}

static void sigreturn_without_a_frame(void)
{
	__asm__ volatile("mov %0, %%rsp; syscall" : : "r"(wild_address), "a"(SYS_rt_sigreturn));
}

static pid_t spawn_tampering(void (*change)(mcontext_t *machine))
{
	tamper = change;
	return spawn(return_through_tampered_frame);
}

static void hostile_signal_frames(void)
{
	const unsigned long addresses[] = { NON_CANONICAL, 1UL << 47, KERNEL_TEXT };

	for (size_t i = 0; i < COUNT(addresses); i++) {
		wild_address = addresses[i];
		CHECK(killed_by(spawn_tampering(set_wild_ip), SIGSEGV));
		CHECK(killed_by(spawn(enter_wild_handler), SIGSEGV));
		CHECK(killed_by(spawn(sigreturn_without_a_frame), SIGSEGV));
		CHECK_FAILS(syscall(SYS_arch_prctl, ARCH_SET_FS, wild_address), EPERM);
	}
	CHECK(exited_with(spawn_tampering(set_privileges), 0));
	CHECK(killed_by(spawn_tampering(set_reserved_mxcsr), SIGSEGV));
	CHECK(killed_by(spawn_tampering(set_wild_fpu), SIGSEGV));
}

/* Enters the kernel, by call and by interrupt, with DF, NT and AC set, a wild stack and its own
 * %gs. */
static void hostile_entry_state(void)
{
	char name[390] = "";
	long result = SYS_uname;

	__asm__ volatile("mov %%rsp, %%rbx; sub $128, %%rsp; pushfq; orq $0x44400, (%%rsp); popfq;"
			 "mov %%ss, %%ecx; mov %%ecx, %%gs; mov %2, %%rsp; syscall;"
			 "mov $30000000, %%ecx; 1: dec %%ecx; jnz 1b;"
			 "lea -128(%%rbx), %%rsp; pushq $0x202; popfq; mov %%rbx, %%rsp"
			 : "+a"(result)
			 : "D"(name), "r"(NON_CANONICAL)
			 : "rbx", "rcx", "r11", "memory", "cc");
	CHECK(result == 0 && !strcmp(name, "Linux"));
}

static void count_step(int sig, siginfo_t *info, void *context)
{
	(void)sig;
	CHECK(info->si_code == TRAP_TRACE);
	if (++steps == 8)
		((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~FLAG_TF;
}

/* MOV SS delays a step until after the next instruction, which here enters the kernel. */
static void single_step_into_a_call(void)
{
	long result = SYS_getpid;

	handle(SIGTRAP, count_step, 0);
	__asm__ volatile("sub $128, %%rsp; pushfq; orq $0x100, (%%rsp); popfq;"
			 "mov %%ss, %%ecx; mov %%ecx, %%ss; syscall;"
			 ".rept 8; nop; .endr; add $128, %%rsp"
			 : "+a"(result)
			 :
			 : "rcx", "r11", "memory", "cc");
	CHECK(steps == 8 && result == getpid());
}

static void clobber_vectors(int sig, siginfo_t *info, void *context)
{
	(void)sig, (void)info, (void)context;
	__asm__ volatile("pcmpeqd %%xmm7, %%xmm7" : : : "xmm7");
	steps++;
}

static void keep_a_vector(void)
{
	long kept = getpid(), found;

	ualarm(3000, 3000);
	__asm__ volatile("movq %2, %%xmm7; 1: cmpl $20, %1; jl 1b; movq %%xmm7, %0"
			 : "=r"(found)
			 : "m"(steps), "r"(kept)
			 : "xmm7", "cc");
	CHECK(found == kept);
}

static void vectors_survive_switches_and_handlers(void)
{
	pid_t first, second;

	pin(0, 0);
	handle(SIGALRM, clobber_vectors, 0);
	first = spawn(keep_a_vector);
	second = spawn(keep_a_vector);
	CHECK(exited_with(first, 0) && exited_with(second, 0));
}

#define XSAVE_MAGIC_AT 464
#define XSAVE_HEADER_AT 512
#define XSAVE_YMM7_HIGH_AT (576 + 7 * 16)
#define XSAVE_END 832

static void set_high_half(long value)
{
	__asm__ volatile("vmovq %0, %%xmm7; vinsertf128 $1, %%xmm7, %%ymm7, %%ymm7"
			 :
			 : "r"(value)
			 : "xmm7");
}

static long high_half(void)
{
	long value;

	__asm__ volatile("vextractf128 $1, %%ymm7, %%xmm6; vmovq %%xmm6, %0"
			 : "=r"(value)
			 :
			 : "xmm6");
	return value;
}

static void clobber_high_half(int sig, siginfo_t *info, void *context)
{
	(void)sig, (void)info, (void)context;
	CHECK(high_half() == 0);
	set_high_half(-1);
	steps++;
}

static void keep_a_high_half(void)
{
	CHECK(high_half() == getppid());
	set_high_half(getpid());
	ualarm(3000, 3000);
	while (steps < 20)
		;
	CHECK(high_half() == getpid());
}

static void high_half_is_clear(void)
{
	CHECK(high_half() == 0);
}

static void avx_survives_forks_switches_and_handlers(void)
{
	pid_t first, second;

	pin(0, 0);
	handle(SIGALRM, clobber_high_half, 0);
	set_high_half(getpid());
	first = spawn(keep_a_high_half);
	second = spawn(keep_a_high_half);
	CHECK(exited_with(first, 0) && exited_with(second, 0));
	CHECK(high_half() == getpid());
	execl("/proc/self/exe", "cpu-cases", "avx-starts-clear", NULL);
	CHECK(!"execl returned");
}

static void edit_high_half(mcontext_t *machine)
{
	char *image = (char *)machine->fpregs;

	CHECK(!memcmp(image + XSAVE_MAGIC_AT, "SXPF", 4) && !memcmp(image + XSAVE_END, "EXPF", 4));
	CHECK(image[XSAVE_YMM7_HIGH_AT]++ == 41);
}

static void drop_magic(mcontext_t *machine)
{
	((char *)machine->fpregs)[XSAVE_MAGIC_AT] = 0;
}

static void set_reserved_header_bit(mcontext_t *machine)
{
	((char *)machine->fpregs)[XSAVE_HEADER_AT + wild_address] |= 0x40;
}

static void avx_is_in_the_signal_frame(void)
{
	set_high_half(41);
	tamper = edit_high_half;
	return_through_tampered_frame();
	CHECK(high_half() == 42);
	tamper = drop_magic;
	return_through_tampered_frame();
	CHECK(high_half() == 0);
	for (wild_address = 0; wild_address < 24; wild_address++)
		CHECK(killed_by(spawn_tampering(set_reserved_header_bit), SIGSEGV));
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "exceptions-become-signals", exceptions_become_signals },
		{ "hostile-signal-frames", hostile_signal_frames },
		{ "hostile-entry-state", hostile_entry_state },
		{ "single-step-into-a-call", single_step_into_a_call },
		{ "vectors-survive-switches-and-handlers", vectors_survive_switches_and_handlers },
		{ "avx-survives", avx_survives_forks_switches_and_handlers },
		{ "avx-starts-clear", high_half_is_clear },
		{ "avx-is-in-the-signal-frame", avx_is_in_the_signal_frame },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
