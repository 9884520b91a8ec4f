/*
 * Sites and function entries on RISC-V. A site is one full-size instruction: a NOP or a JAL. An
 * entry is two: an AUIPC, which never changes after start-up, and a NOP or a JALR. They link
 * through t0, which no function expects to be kept. With compressed instructions either may be
 * aligned to only 2 bytes, so code is read and written in halves.
 */
#include <trace/port.h>

/* Where the code at an address can be written. */
#ifndef TRACE_WRITABLE_TEXT
#define TRACE_WRITABLE_TEXT(address) (address)
#endif

#if defined(TRACE_RISCV_MACHINE_MODE) && TRACE_RISCV_MACHINE_MODE
#define STATUS "mstatus"
#define STATUS_IE 0x8
#else
#define STATUS "sstatus"
#define STATUS_IE 0x2
#endif

#define ARCH_ENTRY_SIZE 8
#define NOP 0x00000013u
#define TWO_COMPRESSED_NOPS 0x00010001u
#define JAL_ZERO 0x0000006fu
#define AUIPC_T0 0x00000297u
#define JALR_T0_T0 0x000282e7u
#define JAL_REACH (1u << 20)

TRACE_INLINE unsigned long arch_irq_save(void)
{
	unsigned long flags;

	__asm__ volatile("csrrci %0, " STATUS ", %1" : "=r"(flags) : "i"(STATUS_IE) : "memory");
	return flags & STATUS_IE;
}

TRACE_INLINE bool arch_irqs_on(unsigned long flags)
{
	return flags;
}

TRACE_INLINE void arch_irq_restore(unsigned long flags)
{
	__asm__ volatile("csrs " STATUS ", %0" : : "r"(flags) : "memory");
}

/* These two are numbers, so that -march need not name their extensions. PAUSE is a hint. */
TRACE_INLINE void arch_relax(void)
{
	__asm__ volatile(".4byte 0x0100000f");
}

/* FENCE.I, which serves only the hart that runs it, after the writer's own FENCE. */
TRACE_INLINE void arch_refetch(void)
{
	__asm__ volatile(".4byte 0x0000100f" : : : "memory");
}

/* No bit overrides a page's permissions, hence TRACE_WRITABLE_TEXT. */
#define arch_unprotect() 0
#define arch_protect(protection) ((void)(protection))

static uint32_t read_code(uintptr_t code)
{
	const volatile uint16_t *halves = (const volatile uint16_t *)code;

	return halves[0] | (uint32_t)halves[1] << 16;
}

static void write_code(uintptr_t code, uint32_t instruction)
{
	*(volatile uint16_t *)TRACE_WRITABLE_TEXT(code) = (uint16_t)instruction;
	*(volatile uint16_t *)TRACE_WRITABLE_TEXT(code + 2) = (uint16_t)(instruction >> 16);
}

static bool arch_site_is_on(uintptr_t code)
{
	return read_code(code) != NOP;
}

/* A target is in its site's function, so it is out of reach only if the linker has split that. */
static void arch_site_write(uintptr_t code, uintptr_t target)
{
	uint32_t offset = (uint32_t)(target - code);

	if (target && target - code + JAL_REACH >= 2 * JAL_REACH)
		__builtin_trap();
	write_code(code, !target ? NOP
				 : JAL_ZERO | (offset & 0x100000) << 11 | (offset & 0x7fe) << 20 |
					   (offset & 0x800) << 9 | (offset & 0xff000));
}

#if TRACE_WITH_FUNCTIONS

TRACE_HIDDEN void ftrace_arch_trampoline(void);

static bool arch_entry_is_fresh(uintptr_t entry)
{
	uint32_t first = read_code(entry);

	return (first == NOP || first == TWO_COMPRESSED_NOPS) && read_code(entry + 4) == first;
}

static bool arch_entry_is_on(uintptr_t entry)
{
	return read_code(entry + 4) != NOP;
}

/* JALR's 12 bits are signed, so AUIPC's part is rounded to the nearest. */
static void arch_entry_write(uintptr_t entry, bool on)
{
	uint32_t offset = (uint32_t)((uintptr_t)ftrace_arch_trampoline - entry);

	write_code(entry, AUIPC_T0 | ((offset + 0x800) & 0xfffff000));
	write_code(entry + 4, on ? JALR_T0_T0 | offset << 20 : NOP);
}

/*
 * call_tracer calls `handler` with a value and the slot where it has saved ra. It keeps the
 * registers of arguments and results, and t2, the static chain.
 */
/* clang-format off */
__asm__(".pushsection .text, \"ax\", @progbits\n"
	".macro each_register access\n"
	"	.set .Lplace, 0\n"
	"	.irp register, ra, t0, t1, t2, a0, a1, a2, a3, a4, a5, a6, a7\n"
	"	\\access \\register, .Lplace(sp)\n"
	"	.set .Lplace, .Lplace + 8\n"
	"	.endr\n"
	".endm\n"
	".macro call_tracer handler, value\n"
	"	addi sp, sp, -8 * 12\n"
	"	each_register sd\n"
	"	mv a0, \\value\n"
	"	mv a1, sp\n"
	"	call \\handler\n"
	"	each_register ld\n"
	"	addi sp, sp, 8 * 12\n"
	".endm\n"
	".globl ftrace_arch_trampoline, trace_port_return_trampoline\n"
	".balign 4\n"
	"ftrace_arch_trampoline:\n"
	"	call_tracer ftrace_arch_enter, t0\n"
	"	jr t0\n"
	"trace_port_return_trampoline:\n"
	"	call_tracer ftrace_arch_return, a0\n"
	"	ret\n"
	".popsection");
/* clang-format on */

#endif

#include "patching.h"
