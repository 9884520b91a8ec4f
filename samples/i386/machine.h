/* QEMU's `pc` machine, from ring 0 with no paging. */
#ifndef MACHINE_H
#define MACHINE_H

#include <stddef.h>
#include <stdint.h>

namespace machine
{
constexpr int timer_irq = 0;
constexpr int syscall_vector = 0x80;

/* Starts the clock, and a tick each millisecond. Interrupts stay off. */
void start();
uint64_t clock_ns();
void end_interrupt();
void console_write(const char *bytes, size_t length);
[[noreturn]] void power_off(bool success);

inline bool interrupts_on()
{
	constexpr unsigned interrupt_flag = 0x200;

	return __builtin_ia32_readeflags_u32() & interrupt_flag;
}
} // namespace machine

/* What start.S calls, with interrupts off, and what it has. */
extern "C" {
[[noreturn]] void kernel_main();
void on_timer();
long on_syscall(long number, unsigned long argument);

void timer_entry();
void syscall_entry();
void switch_stacks(void **from, void *to); /* a stack at rest ends with PUSHA's eight words */
}

#endif
