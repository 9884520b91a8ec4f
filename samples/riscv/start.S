/* Each hart gets a stack and enters main(), in machine mode. Any beyond HARTS stay parked. */
#include "machine.h"

#define STACK_SHIFT 12

	.section .text.start, "ax"
	.globl start
start:
	csrr	t0, mhartid
	li	t1, HARTS
	bgeu	t0, t1, park
	addi	t0, t0, 1
	slli	t0, t0, STACK_SHIFT
	la	sp, stacks
	add	sp, sp, t0
	call	main
park:
	wfi
	j	park

	.bss
	.balign	16
stacks:
	.space	HARTS << STACK_SHIFT
