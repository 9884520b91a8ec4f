/* Constants shared by C and assembly. */
#ifndef ARCH_LAYOUT_H
#define ARCH_LAYOUT_H

#define KERNEL_VIRTUAL_BASE 0xffffffff80000000 /* the image is linked here + physical */
#define KERNEL_LOAD_ADDRESS 0x100000
#define DIRECT_MAP_BASE 0xffff888000000000 /* all RAM, and everything below 4 GiB */
#define BOOT_MAPPED_GIB 4		   /* how much the boot page tables map */
#define AP_TRAMPOLINE_ADDRESS 0x8000	   /* physical page where the other CPUs start */

#define KERNEL_STACK_SIZE 16384
#define MAX_CPUS 16

/* Selectors. The user ones have Linux's values; SYSRET dictates their order. */
#define KERNEL_CS 0x10
#define KERNEL_DS 0x18
#define SYSRET_BASE_SELECTOR 0x23
#define USER_DS 0x2b
#define USER_CS 0x33
#define TSS_SELECTOR 0x40

/* Offsets in struct cpu_local, which %gs addresses in the kernel. */
#define CPU_CONTEXT 2
#define CPU_PREEMPT_COUNT 3
#define CPU_PID 4
#define CPU_ID 8
#define CPU_CURRENT 16
#define CPU_STACK_TOP 24
#define CPU_USER_RSP 32

/* Bits of the context byte. They have the values of a trace record's common_flags. */
#define CONTEXT_NEED_RESCHED 0x04
#define CONTEXT_HARDIRQ 0x08
#define CONTEXT_NMI 0x40

#endif
