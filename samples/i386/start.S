/* The way in from a multiboot loader, from interrupts, and from one task to the next. */
#define MULTIBOOT_MAGIC 0x1badb002
#define CODE 0x08
#define DATA 0x10
#define STACK_SIZE 8192

	.section .multiboot, "a"
	.long	MULTIBOOT_MAGIC, 0, -MULTIBOOT_MAGIC

	.text
	.globl start, timer_entry, syscall_entry, switch_stacks
start:
	lgdt	gdt_pointer
	ljmp	$CODE, $1f
1:	mov	$DATA, %eax
	mov	%eax, %ds
	mov	%eax, %es
	mov	%eax, %ss
	mov	$stack_top, %esp
	call	kernel_main

timer_entry:
	pusha
	cld
	call	on_timer
	popa
	iret

/* The number is in %eax and the argument in %edx. */
syscall_entry:
	push	%edx
	push	%eax
	call	on_syscall
	add	$8, %esp
	iret

switch_stacks:
	mov	4(%esp), %eax
	mov	8(%esp), %edx
	pusha
	mov	%esp, (%eax)
	mov	%edx, %esp
	popa
	ret

	.data
	.balign	8
gdt:	.quad	0, 0x00cf9a000000ffff, 0x00cf92000000ffff /* none, and all of memory twice */
gdt_pointer:
	.word	gdt_pointer - gdt - 1
	.long	gdt

	.bss
	.balign	16
	.space	STACK_SIZE
stack_top:

	.section .note.GNU-stack, "", @progbits
