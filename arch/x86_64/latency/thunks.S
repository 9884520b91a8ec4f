/* Where an IRQ_SITE leads. The compiler knows of no call there, so every register is kept. */
#include "../x86.h"

/* On the stack: the end of the site, and its argument. */
.macro thunk name, handler
function \name
	push %rbp
	mov %rsp, %rbp
	.irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
	push %\register
	.endr
	mov 16(%rbp), %rdi
	mov 8(%rbp), %rsi
	call \handler
	.irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax, rbp
	pop %\register
	.endr
	ret $8
end \name
.endm

	/* Among the entrances, so that a stack trace starts at the site. */
	.section __trace_entrances, "ax"

thunk irq_site_off, irq_went_off
thunk irq_site_on, irq_comes_on
thunk irq_site_return, irq_trap_returns
