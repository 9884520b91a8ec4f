/* A multiboot PC, in 32 or 64 bits, with read-only text. link.ld gives the layout. */
#include "machine.h"

#define MULTIBOOT 0x1badb002
#define APIC 0xfee00000
#define APIC_ID 0x20
#define APIC_EOI 0xb0
#define APIC_SPURIOUS 0xf0
#define APIC_COMMAND 0x300
#define APIC_DESTINATION 0x310
#define VECTOR 0x30
#define REAL_MODE 0x8000
#define EXIT_PORT 0xf4

#ifdef __x86_64__
#define R(name) %r##name
#define WORD 8
#define PAGE_SHIFT 21
#define CODE 0x18
#define FIRST %edi
#define SCRATCH rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
#define SCRATCH_BACK r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
#define KEPT rbx, rbp, r12, r13, r14, r15
#define KEPT_BACK r15, r14, r13, r12, rbp, rbx
#else
#define R(name) %e##name
#define WORD 4
#define PAGE_SHIFT 22
#define CODE 0x08
#define FIRST 4(%esp)
#define SCRATCH eax, ecx, edx
#define SCRATCH_BACK edx, ecx, eax
#define KEPT ebx, ebp, esi, edi
#define KEPT_BACK edi, esi, ebp, ebx
#endif

.macro each operation, registers:vararg
	.irp register, \registers
	\operation %\register
	.endr
.endm

	.section .text.start, "ax"
	.long MULTIBOOT, 0, -MULTIBOOT

	.code16
real_mode:
	lgdtl %cs:gdt_pointer - real_mode
	mov $1, %eax
	mov %eax, %cr0
	ljmpl $0x08, $protected_mode
gdt_pointer:
	.word 4 * 8 - 1
	.long gdt
real_mode_end:

	.code32
	.globl start
start:
	lgdt gdt_pointer
	mov $0xff, %al /* masks both PICs */
	out %al, $0x21
	out %al, $0xa1
	mov $interrupt, %eax
	mov %ax, gate
	shr $16, %eax
	mov %ax, gate + 6
protected_mode:
	mov $0x10, %eax
	.irp segment, ds, es, ss
	mov %eax, %\segment
	.endr
	movl $0x1ff, APIC + APIC_SPURIOUS
	mov APIC + APIC_ID, %esp
	shr $24, %esp
	imul $STACK_SIZE, %esp
	add $stacks + STACK_SIZE, %esp
#ifdef __x86_64__
	mov $0xc0000080, %ecx /* EFER.LME */
	rdmsr
	or $0x100, %eax
	wrmsr
	mov $0x20, %eax /* PAE */
#else
	mov $0x10, %eax /* PSE */
#endif
	mov %eax, %cr4
	mov $page_table, %eax
	mov %eax, %cr3
	mov $0x80010001, %eax /* PG, WP and PE */
	mov %eax, %cr0
	ljmp $CODE, $1f
#ifdef __x86_64__
	.code64
#endif
1:	mov %esp, %esp
	lidt idt_pointer
	sti
	call start_cpu

interrupt:
	each push, SCRATCH
	call on_interrupt
	mov $APIC, %eax
	movl $0, APIC_EOI(R(ax))
	each pop, SCRATCH_BACK
#ifdef __x86_64__
	iretq
#else
	iret
#endif

	.globl machine_start_others, machine_cpu, machine_clock, machine_irqs_on
	.globl machine_interrupt, machine_exit, machine_switch
machine_start_others:
	mov $real_mode_end - real_mode, %ecx
1:	mov real_mode - 1(R(cx)), %al
	mov %al, REAL_MODE - 1(R(cx))
	loop 1b
	mov $APIC, %eax
	movl $0xc4500, APIC_COMMAND(R(ax)) /* INIT, and then SIPI, to all others */
	movl $0xc4600 + (REAL_MODE >> 12), APIC_COMMAND(R(ax))
	ret

machine_cpu:
	mov $APIC, %eax
	mov APIC_ID(R(ax)), %eax
	shr $24, %eax
	ret

machine_clock:
	rdtsc
#ifdef __x86_64__
	shl $32, %rdx
	or %rdx, %rax
#endif
	ret

machine_irqs_on:
	pushf
	pop R(ax)
	shr $9, %eax
	and $1, %eax
	ret

machine_interrupt:
	mov FIRST, %ecx
	shl $24, %ecx
	mov $APIC, %eax
	mov %ecx, APIC_DESTINATION(R(ax))
	movl $0x4000 + VECTOR, APIC_COMMAND(R(ax))
	ret

machine_exit:
	mov FIRST, %eax
	out %eax, $EXIT_PORT
1:	jmp 1b

machine_switch:
#ifdef __x86_64__
	mov %rdi, %rax
	mov %rsi, %rdx
#else
	mov 4(%esp), %eax
	mov 8(%esp), %edx
#endif
	each push, KEPT
	mov R(sp), (R(ax))
	mov R(dx), R(sp)
	each pop, KEPT_BACK
	ret

	.data
	.balign 4096
pages: /* 4 GiB of large ones, at their own addresses; from 4 to 8 MiB read-only */
	.set page, 0
	.rept 1 << (32 - PAGE_SHIFT)
	.if page >> (22 - PAGE_SHIFT) == 1
	.dc.a page << PAGE_SHIFT | 0x81
	.else
	.dc.a page << PAGE_SHIFT | 0x83
	.endif
	.set page, page + 1
	.endr
#ifdef __x86_64__
directories:
	.quad pages + 3, pages + 0x1003, pages + 0x2003, pages + 0x3003
	.balign 4096
page_table:
	.quad directories + 3
	.balign 4096
#else
	.set page_table, pages
#endif
gdt:
	.quad 0, 0x00cf9b000000ffff, 0x00cf93000000ffff, 0x00af9b000000ffff
idt:
	.space VECTOR * 2 * WORD
gate:
	.word 0, CODE, 0x8e00, 0
	.quad 0
idt_pointer:
	.word . - idt - 1
	.dc.a idt

	.bss
	.balign 16
stacks:
	.space CPUS * STACK_SIZE

	.section .note.GNU-stack, ""
