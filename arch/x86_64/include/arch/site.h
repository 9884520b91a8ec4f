/* Tracepoint sites: five bytes that are either a NOP or a JMP. */
#ifndef ARCH_SITE_H
#define ARCH_SITE_H

#define SITE_SIZE 5
#define SITE_NOP 0x0f, 0x1f, 0x44, 0x00, 0x00
#define SITE_JMP_OPCODE 0xe9
#define CALL_OPCODE 0xe8
#define BREAKPOINT_OPCODE 0xcc

#define SITE_QUOTE_(...) #__VA_ARGS__
#define SITE_QUOTE(...) SITE_QUOTE_(__VA_ARGS__)

/*
 * Emits the NOP and a struct trace_site. The label is numeric, so that the compiler may copy the
 * statement as it inlines and unrolls, and each copy is listed. With "?", the entry is
 * dropped along with a duplicate of a C++ inline function.
 */
/* clang-format off */
#define ARCH_SITE(tracepoint, target)				\
	__asm__ goto("1: .byte " SITE_QUOTE(SITE_NOP) "\n"	\
		     ".pushsection __jump_table, \"a?\"\n"	\
		     ".balign 8\n"				\
		     ".quad 1b, %l[" #target "], %c0\n"		\
		     ".popsection"				\
		     : : "i"(tracepoint) : : target)

/*
 * A site that costs its function no register: it jumps to a stub, which calls `thunk` with the
 * argument on the stack, and with the end of the site as the return address.
 */
#if defined(WITH_IRQ_SITES) && !defined(TRACE_WITHOUT_SITES)
#define IRQ_SITE(tracepoint, thunk, argument)				\
	__asm__ volatile inline("1: .byte " SITE_QUOTE(SITE_NOP) "\n"	\
			 "2: .subsection 1\n"				\
			 "3: pushq %0; pushq $2b; jmp " #thunk "\n"	\
			 ".previous\n"					\
			 ".pushsection __jump_table, \"a\"\n"		\
			 ".balign 8\n"					\
			 ".quad 1b, 3b, __tracepoint_" #tracepoint "\n"	\
			 ".popsection"					\
			 : : "rme"((unsigned long)(argument)) : "memory", "cc")
#else
#define IRQ_SITE(tracepoint, thunk, argument) ((void)(argument))
#endif
/* clang-format on */

#endif
