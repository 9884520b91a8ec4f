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
 * statement as it inlines and unrolls, and each copy is listed.
 */
/* clang-format off */
#define ARCH_SITE(tracepoint, target)				\
	__asm__ goto("1: .byte " SITE_QUOTE(SITE_NOP) "\n"	\
		     ".pushsection __jump_table, \"a\"\n"	\
		     ".balign 8\n"				\
		     ".quad 1b, %l[" #target "], %c0\n"		\
		     ".popsection"				\
		     : : "i"(tracepoint) : : target)
/* clang-format on */

#endif
