/* Sites and function entries on x86_64 and i386, in ring 0: five bytes, a NOP or a branch. */
#include <trace/port.h>

#define ARCH_ENTRY_SIZE 5
#define CALL 0xe8
#define JMP 0xe9
#define FLAGS_IF 0x200
#define CR0_WP 0x10000ul

static const uint8_t nop[ARCH_ENTRY_SIZE] = { TRACE_ARCH_NOP_BYTES };

/* The built-in knows of any red zone, which a PUSHF of our own would overwrite. */
TRACE_INLINE unsigned long arch_irq_save(void)
{
#ifdef __x86_64__
	unsigned long flags = __builtin_ia32_readeflags_u64();
#else
	unsigned long flags = __builtin_ia32_readeflags_u32();
#endif

	__asm__ volatile("cli" : : : "memory");
	return flags;
}

TRACE_INLINE bool arch_irqs_on(unsigned long flags)
{
	return flags & FLAGS_IF;
}

TRACE_INLINE void arch_irq_restore(unsigned long flags)
{
	if (arch_irqs_on(flags))
		__asm__ volatile("sti" : : : "memory");
}

TRACE_INLINE void arch_relax(void)
{
	__asm__ volatile("pause");
}

/* Intel and AMD ask for a serialising instruction before code that another CPU wrote. */
TRACE_INLINE void arch_refetch(void)
{
	unsigned leaf = 0;

	__asm__ volatile("cpuid" : "+a"(leaf) : : "ebx", "ecx", "edx", "memory");
}

TRACE_INLINE void arch_protect(unsigned long cr0)
{
	__asm__ volatile("mov %0, %%cr0" : : "r"(cr0) : "memory");
}

/* Lets this CPU alone write to read-only pages. */
TRACE_INLINE unsigned long arch_unprotect(void)
{
	unsigned long cr0;

	__asm__ volatile("mov %%cr0, %0" : "=r"(cr0));
	arch_protect(cr0 & ~CR0_WP);
	return cr0;
}

/* A NOP if `target` is 0. Byte by byte, since memcpy() may be what is being rewritten. */
static void write_branch(uintptr_t code, uint8_t opcode, uintptr_t target)
{
	uint64_t branch = (uint64_t)(target - (code + sizeof(nop))) << 8 | opcode;

	for (size_t i = 0; i < sizeof(nop); i++, branch >>= 8)
		((volatile uint8_t *)code)[i] = target ? (uint8_t)branch : nop[i];
}

static bool arch_site_is_on(uintptr_t code)
{
	return *(const volatile uint8_t *)code == JMP;
}

static void arch_site_write(uintptr_t code, uintptr_t target)
{
	write_branch(code, JMP, target);
}

#if TRACE_WITH_FUNCTIONS

TRACE_HIDDEN void ftrace_arch_trampoline(void);

/* Whether it has five bytes of NOPs, as GCC or clang writes them. */
static bool arch_entry_is_fresh(uintptr_t entry)
{
	static const uint8_t forms[][ARCH_ENTRY_SIZE] = { { 0x90, 0x90, 0x90, 0x90, 0x90 },
							  { 0x66, 0x90, 0x66, 0x90, 0x90 },
							  { 0x0f, 0x1f, 0x44, 0x00, 0x00 },
							  { 0x0f, 0x1f, 0x44, 0x00, 0x08 } };

	for (size_t i = 0; i < TRACE_COUNT(forms); i++) {
		if (!__builtin_memcmp((const void *)entry, forms[i], ARCH_ENTRY_SIZE))
			return true;
	}
	return false;
}

static bool arch_entry_is_on(uintptr_t entry)
{
	return *(const volatile uint8_t *)entry == CALL;
}

static void arch_entry_write(uintptr_t entry, bool on)
{
	write_branch(entry, CALL, on ? (uintptr_t)ftrace_arch_trampoline : 0);
}

/*
 * call_tracer calls `handler` with a value and a slot's address, on an aligned stack, and keeps
 * every integer register. An entry has two return addresses on the stack: into the function, and
 * out of it. A return has none, and so pushes a word for the real one to replace.
 */
/* clang-format off */
__asm__(".pushsection .text, \"ax\", @progbits\n"
	".macro call_tracer handler, value, slot\n"
#ifdef __x86_64__
	"	push %rbp\n"
	"	mov %rsp, %rbp\n"
	"	.irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n"
	"	push %\\register\n"
	"	.endr\n"
	"	and $-16, %rsp\n"
	"	mov 8 * \\value(%rbp), %rdi\n"
	"	lea 8 * \\slot(%rbp), %rsi\n"
	"	call \\handler\n"
	"	lea -8 * 9(%rbp), %rsp\n"
	"	.irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax, rbp\n"
	"	pop %\\register\n"
	"	.endr\n"
#define RESULT "%rax"
#else
	"	push %ebp\n"
	"	mov %esp, %ebp\n"
	"	push %eax; push %ecx; push %edx\n"
	"	and $-16, %esp\n"
	"	sub $8, %esp\n"
	/* In registers too, for a kernel that is built with -mregparm. */
	"	mov 4 * \\value(%ebp), %eax\n"
	"	lea 4 * \\slot(%ebp), %edx\n"
	"	push %edx; push %eax\n"
	"	call \\handler\n"
	"	lea -4 * 3(%ebp), %esp\n"
	"	pop %edx; pop %ecx; pop %eax; pop %ebp\n"
#define RESULT "%eax"
#endif
	"	ret\n"
	".endm\n"
	".globl ftrace_arch_trampoline, trace_port_return_trampoline\n"
	"ftrace_arch_trampoline:\n"
	"	call_tracer ftrace_arch_enter, 1, 2\n"
	"trace_port_return_trampoline:\n"
	"	push " RESULT "\n"
	"	call_tracer ftrace_arch_return, 1, 1\n"
	".popsection");
/* clang-format on */

#endif

#include "patching.h"
