/* Start-up: what the boot loader handed over, and the hooks that run before init. */
#ifndef KERNEL_INIT_H
#define KERNEL_INIT_H

#include <kernel/mm.h>
#include <kernel/table.h>

#define BOOT_MEMORY_RANGES_MAX 128
#define CMDLINE_MAX 2048
#define LOW_MEMORY_END MiB /* below is the firmware's, and where the other CPUs start */

/* Immutable by the time of mm_init(). It is a copy: the loader's own data may be overwritten. */
struct boot_info {
	/* Usable RAM above 1 MiB, in no order. It includes the kernel's image and the initrd. */
	struct phys_range memory[BOOT_MEMORY_RANGES_MAX];
	unsigned int memory_count;
	struct phys_range initrd; /* empty if there is none; below 4 GiB */
	char cmdline[CMDLINE_MAX];
};

extern struct boot_info boot_info;

/* The image's parts, each page-aligned. The data runs to _end and includes the bss. */
extern char _text[], _stext[], _etext[], __start_rodata[], __end_rodata[], _sdata[], _end[];

/*
 * The value of the last NAME=value on the command line, "" for a bare NAME, or NULL. A NAME=value
 * that nothing has asked for by the time init starts goes into its environment.
 */
const char *cmdline_get(const char *name);

/*
 * Initcalls run in task 1 once all CPUs are up: after fs_init(), and before the initramfs is
 * unpacked. Their order is unspecified. One that returns an error is a panic.
 */
struct initcall {
	int (*function)(void);
	const char *name;
};

#define initcall(function) TABLE_ENTRY(initcall) = { function, #function }

/* For the kernel's start-up code. */
void cmdline_init(void);
/* Stores at most `capacity` of the NAME=value options that nothing asked for; gives how many. */
size_t cmdline_unclaimed(const char **environment, size_t capacity);
void kernel_main(void) __attribute__((noreturn));

#endif
