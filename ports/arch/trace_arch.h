/* Patched sites for x86_64, i386 and RISC-V. Include this in trace_port_inline.h. */
#ifndef TRACE_ARCH_H
#define TRACE_ARCH_H

#include <trace/base.h>

#if defined(__x86_64__) || defined(__i686__)
#define TRACE_ARCH_NOP_BYTES 0x0f, 0x1f, 0x44, 0x00, 0x00
#elif defined(__i386__) /* which may be older than the long NOP */
#define TRACE_ARCH_NOP_BYTES 0x66, 0x66, 0x66, 0x66, 0x90
#elif !defined(__riscv) || __riscv_xlen != 64
#error "arch/ has no file for this architecture"
#endif

#ifdef __riscv /* never compressed, since a JAL must fit */
#define TRACE_ARCH_NOP ".option push\n.option norvc\nnop\n.option pop\n"
#define TRACE_ARCH_OPERAND "%0"
#else
#define TRACE_ARCH_NOP ".byte " TRACE_QUOTE(TRACE_ARCH_NOP_BYTES) "\n"
#define TRACE_ARCH_OPERAND "%c0"
#endif

/* With `?`, the entry is discarded along with a duplicate of a C++ inline function. */
/* clang-format off */
#define TRACE_PORT_SITE(tracepoint, label)					\
	__asm__ goto("1:\n" TRACE_ARCH_NOP					\
		     ".pushsection __jump_table, \"a?\", @progbits\n"		\
		     ".balign " TRACE_QUOTE(__SIZEOF_POINTER__) "\n"		\
		     "." TRACE_QUOTE(__SIZEOF_POINTER__) "byte 1b, %l[" #label "], " \
		     TRACE_ARCH_OPERAND "\n"					\
		     ".popsection"						\
		     : : "i"(tracepoint) : : label)
/* clang-format on */

#define TRACE_NOTRACE __attribute__((__patchable_function_entry__(0)))
#define TRACE_UNLISTED TRACE_NOTRACE

TRACE_BEGIN_C

/* From now on, patching waits for this CPU. Each calls it as it starts; a lone CPU need not. */
void trace_patch_join(void);

/* Holds this CPU still, if another is waiting to patch. Context: any. */
void trace_patch_poll(void);

/*
 * Optional: makes a CPU call trace_patch_poll() soon, as by an interrupt. Without it, patching
 * waits for the CPU to do so by itself. Context: control, with interrupts off.
 */
void trace_port_interrupt_cpu(unsigned cpu);

/*
 * For a kernel that switches stacks: the current task's frames, which start zeroed; or NULL for the
 * CPU's own. Context: probe.
 */
struct ftrace_returns *trace_port_current_returns(void);

TRACE_END_C

#endif
