/* QEMU's `virt` machine, from machine mode. */
#ifndef MACHINE_H
#define MACHINE_H

#define HARTS 2

#ifndef __ASSEMBLER__
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CLINT_MTIME ((volatile uint64_t *)0x200bff8)
#define NS_PER_MTIME 100
#define MSTATUS_MIE 0x8

#define csr_read(name)                                             \
	({                                                         \
		unsigned long value;                               \
		__asm__ volatile("csrr %0, " #name : "=r"(value)); \
		value;                                             \
	})

extern bool in_interrupt[HARTS]; /* each hart's own */

void console_write(const char *bytes, size_t length);
_Noreturn void power_off(bool success);

/* Calls on_tick() from this hart's timer interrupt, until that returns false. */
void timer_start(void);
bool on_tick(uintptr_t pc);
#endif

#endif
