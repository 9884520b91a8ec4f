/*
 * Every way into and out of the kernel. Each entry builds a struct pt_regs and calls C with the
 * kernel's %gs, DF and AC clear, and interrupts off unless it is a system call.
 *
 * Only an NMI, a debug trap or a double fault can arrive between an entry and its SWAPGS, or on
 * the user's stack, so these have stacks of their own and do not infer %gs from the saved %cs.
 * IRET and SYSRET cannot fault: user code has just one %cs and %ss, and see safe_user_ip().
 */
#include "x86.h"

/* Completes a struct pt_regs whose %rdi has been pushed. */
.macro push_registers
	.irp register, rsi, rdx, rcx, rax, r8, r9, r10, r11, rbx, rbp, r12, r13, r14, r15
	push %\register
	.endr
	lea FRAME_IS_REGS(%rsp), %rbp
.endm

/* Leaves %rsp at orig_ax. */
.macro pop_registers
	.irp register, r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi
	pop %\register
	.endr
.endm

/* Unlike CLAC, this works on every CPU. */
.macro clear_flags
	push $RFLAGS_FIXED
	popfq
.endm

/* Runs SWAPGS if needed, and then sets %ebx. Only the kernel's GS base is in the upper half. */
.macro ensure_kernel_gs
	xor %ebx, %ebx
	mov $MSR_GS_BASE, %ecx
	rdmsr
	test %edx, %edx
	js 1f
	swapgs
	inc %ebx
1:
.endm

	.section .notrace.text, "ax"

function syscall_entry
	swapgs
	mov %rsp, %gs:CPU_USER_RSP
	mov %gs:CPU_STACK_TOP, %rsp
	push $USER_DS
	push %gs:CPU_USER_RSP
	push %r11
	push $USER_CS
	push %rcx
	push %rax
	push %rdi
	push_registers
	mov %rsp, %rdi
	sti
	call syscall_dispatch
	mov %rax, REGS_RAX(%rsp)
	mov %rax, %rdi
	call syscall_leave

	/* SYSRET takes %rip from %rcx and the flags from %r11, and mishandles TF and RF. */
	pop_registers
	cmp (REGS_RIP - REGS_ORIG_RAX)(%rsp), %rcx
	jne .Liret_to_user
	cmp (REGS_RFLAGS - REGS_ORIG_RAX)(%rsp), %r11
	jne .Liret_to_user
	test $(RFLAGS_TF | RFLAGS_RF), %r11d
	jnz .Liret_to_user
	mov (REGS_RSP - REGS_ORIG_RAX)(%rsp), %rsp
	swapgs
	sysretq
end syscall_entry

/* One stub for each vector. It pushes an error code unless the CPU did, and sets %edi. */
function vector_stubs
	.set vector, 0
	.rept VECTOR_COUNT
	.org vector_stubs + vector * VECTOR_STUB_SIZE, 0xcc
	.if vector == VECTOR_NMI
	jmp nmi_entry
	.elseif vector == VECTOR_DEBUG
	jmp debug_entry
	.elseif vector == VECTOR_DOUBLE_FAULT
	jmp double_fault_entry
	.else
	.if vector >= EXCEPTION_COUNT
	push $0
	.elseif !((EXCEPTIONS_WITH_ERROR_CODE >> vector) & 1)
	push $0
	.endif
	push %rdi
	mov $vector, %edi
	jmp trap_entry
	.endif
	.set vector, vector + 1
	.endr
end vector_stubs

function trap_entry
	push_registers
	clear_flags
	mov REGS_ORIG_RAX(%rsp), %rsi
	movq $-1, REGS_ORIG_RAX(%rsp)
	mov %rsp, %rdx
	testb $3, (REGS_RIP + 8)(%rsp)
	jz .Lfrom_kernel
	swapgs
	call trap_dispatch
.Lreturn_to_user:
	call prepare_user_return
	pop_registers
.Liret_to_user:
	add $8, %rsp
	swapgs
	iretq

.Lfrom_kernel:
	call trap_dispatch
	testb $CONTEXT_NMI, %gs:CPU_CONTEXT
	jnz .Lreturn_to_nmi
	pop_registers
	add $8, %rsp
	iretq

	/* An IRET would unblock NMIs, and the next would overwrite the stack of this one. */
.Lreturn_to_nmi:
	mov REGS_RSP(%rsp), %rax
	mov REGS_RIP(%rsp), %rcx
	mov REGS_RFLAGS(%rsp), %rdx
	sub $16, %rax
	mov %rax, REGS_ORIG_RAX(%rsp)
	mov %rdx, (%rax)
	mov %rcx, 8(%rax)
	pop_registers
	pop %rsp
	popfq
	ret
end trap_entry

function nmi_entry
	push $-1
	push %rdi
	push_registers
	clear_flags
	ensure_kernel_gs
	mov %rsp, %rdi
	call nmi_dispatch
	test %ebx, %ebx
	jz 1f
	swapgs
1:	pop_registers
	add $8, %rsp
	iretq
end nmi_entry

function double_fault_entry
	push %rdi
	push_registers
	clear_flags
	ensure_kernel_gs
	mov %rsp, %rdi
	call double_fault
	ud2
end double_fault_entry

/*
 * A trap from user mode moves to the task's stack and goes the usual way. One in the kernel is a
 * user's single step that MOV SS delayed past an entry, and is dropped.
 */
function debug_entry
	testb $3, 8(%rsp)
	jnz 1f
	andq $~RFLAGS_TF, 16(%rsp)
	iretq
1:	push %rdi
	mov %rsp, %rdi
	swapgs
	mov %gs:CPU_STACK_TOP, %rsp
	swapgs
	.irp offset, 40, 32, 24, 16, 8
	push \offset(%rdi)
	.endr
	push $0
	push (%rdi)
	mov $VECTOR_DEBUG, %edi
	jmp trap_entry
end debug_entry

/* What this pushes is thread.c's struct switch_frame. */
function switch_stacks
	.irp register, rbp, rbx, r12, r13, r14, r15
	push %\register
	.endr
	mov %rsp, (%rsi)
	mov %rdx, %rsp
	.irp register, r15, r14, r13, r12, rbx, rbp
	pop %\register
	.endr
	mov %rdi, %rax
	ret
end switch_stacks

/* A new task's first switch returns here, with %rsp at its struct pt_regs. */
function thread_start
	mov %rax, %rdi
	call sched_finish_switch
	sti
	test %rbx, %rbx
	jz 1f
	call *%rbx
1:	cli
	jmp .Lreturn_to_user
end thread_start
