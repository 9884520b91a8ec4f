#include "machine.h"
#include <trace/port.h>

#define FINISHER ((volatile uint32_t *)0x100000)
#define FINISHER_PASS 0x5555
#define FINISHER_FAIL (1 << 16 | 0x3333) /* QEMU's exit status is the upper half */

#define UART ((volatile uint8_t *)0x10000000)
#define UART_DATA 0
#define UART_STATUS 5
#define UART_READY 0x20

#define CLINT_MTIMECMP ((volatile uint64_t *)0x2004000)
#define TICK_NS 100000
#define MIE_TIMER 0x80
#define MCAUSE_TIMER (1ul << 63 | 7)

#define csr_change(how, name, value) __asm__ volatile(#how " " #name ", %0" ::"r"(value) : "memory")

bool in_interrupt[HARTS];

void console_write(const char *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		while (!(UART[UART_STATUS] & UART_READY))
			;
		UART[UART_DATA] = bytes[i];
	}
}

void power_off(bool success)
{
	*FINISHER = success ? FINISHER_PASS : FINISHER_FAIL;
	for (;;)
		;
}

static void timer_arm(void)
{
	CLINT_MTIMECMP[csr_read(mhartid)] = *CLINT_MTIME + TICK_NS / NS_PER_MTIME;
}

/* The interrupted code may be between LR and SC, and must not inherit a reservation made here. */
static void drop_reservation(void)
{
	uint64_t scratch;

	__asm__ volatile("sc.d zero, zero, %0" : "=A"(scratch));
}

/* It has no caller whose registers a function entry could use. */
static TRACE_NOTRACE __attribute__((__interrupt__("machine"), __aligned__(4))) void trap(void)
{
	unsigned long hart = csr_read(mhartid);

	if (csr_read(mcause) != MCAUSE_TIMER)
		power_off(false);
	in_interrupt[hart] = true;
	if (on_tick(csr_read(mepc)))
		timer_arm();
	else
		csr_change(csrc, mie, MIE_TIMER);
	in_interrupt[hart] = false;
	drop_reservation();
}

void timer_start(void)
{
	timer_arm();
	csr_change(csrw, mtvec, trap);
	csr_change(csrs, mie, MIE_TIMER);
	csr_change(csrs, mstatus, MSTATUS_MIE);
}
