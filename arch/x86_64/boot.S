/*
 * From the boot loader, or from a start-up IPI, to C in long mode.
 *
 * Multiboot2 (GRUB) and PVH (QEMU's -kernel) both enter in 32-bit protected mode without paging,
 * with their information at %ebx and the bss cleared. The other CPUs start in real mode and join
 * the same path. %edi says which it was.
 */
#include "x86.h"

#define MULTIBOOT2_MAGIC 0xe85250d6
#define MULTIBOOT2_TAG_END 0
#define MULTIBOOT2_TAG_ALIGN_MODULES 6
#define XEN_ELFNOTE_PHYS32_ENTRY 18

#define BOOT_CS32 0x08
#define PAGE_TABLE 0x03 /* present, writable */
#define PAGE_LARGE 0x83
#define CPUID_NX_BIT 20

	.section .boot.header, "a"
	.balign 8
multiboot2_header:
	.long MULTIBOOT2_MAGIC, 0, 1f - multiboot2_header
	.long 0x100000000 - MULTIBOOT2_MAGIC - (1f - multiboot2_header)
	.long MULTIBOOT2_TAG_ALIGN_MODULES, 8
	.long MULTIBOOT2_TAG_END, 8
1:

	.section .note.pvh, "a", @note
	.balign 4
	.long 4, 8, XEN_ELFNOTE_PHYS32_ENTRY
	.asciz "Xen"
	.quad pvh_entry

	.section .boot.text, "ax"
	.code32
	.globl multiboot2_entry
multiboot2_entry:
	mov $LOADER_MULTIBOOT2, %edi
	jmp enter_long_mode

pvh_entry:
	mov $LOADER_PVH, %edi
	jmp enter_long_mode

other_cpu_entry:
	mov $KERNEL_DS, %eax
	mov %eax, %ds
	mov $LOADER_NONE, %edi

enter_long_mode:
	cld
	mov %ebx, %esi
	lgdt boot_gdt_pointer
	mov $CR4_PAE, %eax
	mov %eax, %cr4
	mov $boot_pml4, %eax
	mov %eax, %cr3

	/* NX must be on before a CPU meets the final page tables. */
	mov $0x80000001, %eax
	cpuid
	mov $(EFER_LME | EFER_SCE), %eax
	bt $CPUID_NX_BIT, %edx
	jnc 1f
	or $EFER_NXE, %eax
1:	xor %edx, %edx
	mov $MSR_EFER, %ecx
	wrmsr

	mov $(CR0_PG | CR0_WP | CR0_NE | CR0_MP | CR0_PE), %eax
	mov %eax, %cr0
	ljmp $KERNEL_CS, $2f
	.code64
2:	movabs $long_mode_entry, %rax
	jmp *%rax

	.section .boot.data, "a"
	.balign 8
boot_gdt: /* The accessed bits are set, so the CPU never writes here. */
	.quad 0
	.quad 0x00cf9b000000ffff /* BOOT_CS32 */
	.quad 0x00af9b000000ffff /* KERNEL_CS */
	.quad 0x00cf93000000ffff /* KERNEL_DS */
boot_gdt_pointer:
	.word boot_gdt_pointer - boot_gdt - 1
	.long boot_gdt

/* The first 4 GiB appear at 0 and in the direct map, and the first GiB under the kernel. */
	.balign 4096
boot_pml4:
	.quad boot_low_pdpt + PAGE_TABLE
	.org boot_pml4 + 8 * ((DIRECT_MAP_BASE >> 39) & 511)
	.quad boot_low_pdpt + PAGE_TABLE
	.org boot_pml4 + 8 * 511
	.quad boot_kernel_pdpt + PAGE_TABLE
boot_low_pdpt:
	.set gib, 0
	.rept BOOT_MAPPED_GIB
	.quad boot_directories + 4096 * gib + PAGE_TABLE
	.set gib, gib + 1
	.endr
	.balign 4096
boot_kernel_pdpt:
	.org boot_kernel_pdpt + 8 * ((KERNEL_VIRTUAL_BASE >> 30) & 511)
	.quad boot_directories + PAGE_TABLE
	.balign 4096
boot_directories:
	.set page, 0
	.rept BOOT_MAPPED_GIB * 512
	.quad (page << 21) + PAGE_LARGE
	.set page, page + 1
	.endr

	.text
	.type long_mode_entry, @function
long_mode_entry:
	mov $KERNEL_DS, %eax
	mov %eax, %ss
	xor %ebp, %ebp
	mov %ebp, %ds
	mov %ebp, %es
	mov %ebp, %fs
	mov %ebp, %gs
	cmp $LOADER_NONE, %edi
	je 1f
	mov $(boot_stack + KERNEL_STACK_SIZE), %rsp
	call boot_cpu_main

1:	mov other_cpu_page_table(%rip), %rax
	mov %rax, %cr3
	mov $1, %eax
	cpuid
	shr $24, %ebx /* the APIC id */
	mov other_cpu_stacks(, %rbx, 8), %rsp
	call other_cpu_main
	ud2
	.size long_mode_entry, . - long_mode_entry

/* Copied to AP_TRAMPOLINE_ADDRESS, where the other CPUs start. */
	.section .rodata
	.code16
	.globl trampoline_start, trampoline_end
trampoline_start:
	cli
	lgdtl %cs:(1f - trampoline_start)
	mov $CR0_PE, %eax
	mov %eax, %cr0
	ljmpl $BOOT_CS32, $other_cpu_entry
1:	.word boot_gdt_pointer - boot_gdt - 1
	.long boot_gdt
trampoline_end:

	.bss
	.balign 16
	.globl boot_stack
boot_stack:
	.skip KERNEL_STACK_SIZE
	.size boot_stack, . - boot_stack
