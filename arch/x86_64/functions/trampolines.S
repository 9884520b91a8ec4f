/*
 * The ways from a traced function into the tracers, and back. They bracket probe context, and keep
 * the registers that carry arguments or results; the compiler assumes nothing of the others.
 */
#include "../x86.h"
#include <arch/site.h>

/* As preempt_enable(). */
.macro leave_probe_context
	decb %gs:CPU_PREEMPT_COUNT
	cmpw $CONTEXT_NEED_RESCHED, %gs:CPU_CONTEXT
	jne 1f
	call sched_preempt
1:
.endm

	/* Among the entrances, so that a stack trace starts at the function. */
	.section .notrace.entrances, "ax"

/* On the stack: the address just after the function's entry, and the function's return address. */
function trace_port_entry_trampoline
	incb %gs:CPU_PREEMPT_COUNT
	push %rbp
	lea FRAME_IS_ENTRY(%rsp), %rbp
	.irp register, rdi, rsi, rdx, rcx, r8, r9
	push %\register
	.endr
	mov ftrace_target(%rip), %rdx
	mov 56(%rsp), %rdi
	sub $SITE_SIZE, %rdi
	/* The task may have been preempted on its way here, for as long as it takes to unpatch. */
	cmpb $CALL_OPCODE, (%rdi)
	jne 2f
	lea 64(%rsp), %rsi
	call *(%rdx)
2:	leave_probe_context
	.irp register, r9, r8, rcx, rdx, rsi, rdi, rbp
	pop %\register
	.endr
	ret
end trace_port_entry_trampoline

/* It takes the slot back first, and makes it look to a stack walk as it did before the return. */
function trace_port_return_trampoline
	push $trace_port_return_trampoline
	push %rbp
	mov %rsp, %rbp
	push %rax
	push %rdx
	incb %gs:CPU_PREEMPT_COUNT
	mov %rax, %rdi
	call ftrace_return
	leave_probe_context
	pop %rdx
	pop %rax
	pop %rbp
	ret
end trace_port_return_trampoline
