/*
 * Builds a struct pt_regs at a function's entry, and calls the clients. The trampoline has changed
 * only the arithmetic flags and four registers, which it saved below the slot that %rsi points to.
 */
#include "../x86.h"

	.section .notrace.entrances, "ax"

function probe_save_registers
	push $KERNEL_DS
	push %rsi
	pushfq
	push $KERNEL_CS
	push %rdi
	incq (%rsp) /* as after a breakpoint: tools that run on Linux take 1 off */
	push $-1
	.irp saved, -24, -32, -40
	push \saved(%rsi)
	.endr
	.irp register, rcx, rax, r8, r9, r10, r11, rbx
	push %\register
	.endr
	push -16(%rsi)
	.irp register, r12, r13, r14, r15
	push %\register
	.endr
	mov ftrace_inner(%rip), %rdx
	call *(%rdx)
	add $REGS_RSP + 16, %rsp
	ret
end probe_save_registers

/* Calls %rsi with the registers in %rdi, so that a stack trace goes straight on from those. */
function probe_call_from_trap
	push %rbp
	lea FRAME_IS_REGS(%rdi), %rbp
	call *%rsi
	pop %rbp
	ret
end probe_call_from_trap
