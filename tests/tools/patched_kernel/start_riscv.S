/* QEMU's `virt` machine with aclint=on, in supervisor mode. The sample kernel has machine mode. */
#include "machine.h"

#define FINISHER 0x100000
#define MTIME 0x200bff8
#define SSWI 0x2f00000
#define SOFTWARE_INTERRUPT 2
#define SSTATUS_SIE 2
#define MSTATUS_TO_SUPERVISOR 0x800
#define SCRATCH ra, t0, t1, t2, t3, t4, t5, t6, a0, a1, a2, a3, a4, a5, a6, a7
#define KEPT ra, s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11

.macro each access, registers:vararg
	.set .Lplace, 0
	.irp register, \registers
	\access \register, .Lplace(sp)
	.set .Lplace, .Lplace + 8
	.endr
.endm

	.section .text.start, "ax"
	.globl start
start:
	csrr tp, mhartid
1:	lw t0, released
	seqz t1, tp
	or t0, t0, t1
	beqz t0, 1b
	fence
	addi t0, tp, 1
	li t1, STACK_SIZE
	mul t0, t0, t1
	la sp, stacks
	add sp, sp, t0
	li t0, -1 /* all memory, to read, write and run */
	csrw pmpaddr0, t0
	csrwi pmpcfg0, 0x1f
	csrwi mideleg, SOFTWARE_INTERRUPT
	csrwi sie, SOFTWARE_INTERRUPT
	la t0, interrupt
	csrw stvec, t0
	la t0, fault
	csrw mtvec, t0
	la t0, start_cpu
	csrw mepc, t0
	li t0, MSTATUS_TO_SUPERVISOR | SSTATUS_SIE
	csrw mstatus, t0
	mret

	.balign 4
interrupt:
	addi sp, sp, -128
	each sd, SCRATCH
	csrci sip, SOFTWARE_INTERRUPT
	call on_interrupt
	sc.d zero, zero, (sp) /* drops any reservation; this word is never the reserved one */
	each ld, SCRATCH
	addi sp, sp, 128
	sret

	.globl machine_start_others, machine_cpu, machine_clock, machine_irqs_on
	.globl machine_interrupt, machine_exit, machine_switch
machine_start_others:
	li t0, 1
	fence
	sw t0, released, t1
	ret

machine_cpu:
	mv a0, tp
	ret

machine_clock:
	li a0, MTIME
	ld a0, (a0)
	ret

machine_irqs_on:
	csrr a0, sstatus
	andi a0, a0, SSTATUS_SIE
	snez a0, a0
	ret

machine_interrupt:
	li t0, SSWI
	slli a0, a0, 2
	add t0, t0, a0
	li t1, 1
	fence
	sw t1, (t0)
	ret

	.balign 4
fault:
	li a0, 0
machine_exit: /* with twice the status and one, as on a PC */
	slli a0, a0, 17
	li t0, 0x13333
	or a0, a0, t0
	li t0, FINISHER
	sw a0, (t0)
1:	j 1b

machine_switch:
	addi sp, sp, -128
	each sd, KEPT
	sd sp, (a0)
	mv sp, a1
	each ld, KEPT
	addi sp, sp, 128
	ret

	.bss
	.balign 16
stacks:
	.space CPUS * STACK_SIZE
released:
	.space 4
