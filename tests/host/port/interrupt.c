/* Interrupting code at a chosen instruction, by single-stepping it with the CPU's trap flag. */
#include "host_port.h"
#include <signal.h>
#include <ucontext.h>

#define TRAP_FLAG 0x100

static volatile unsigned long steps_left;
static void (*volatile pending)(void);

static void on_step(int signal, siginfo_t *info, void *argument)
{
	greg_t *flags = &((ucontext_t *)argument)->uc_mcontext.gregs[REG_EFL];
	void (*interrupt)(void) = pending;

	(void)signal;
	(void)info;
	if (interrupt && steps_left--) {
		*flags |= TRAP_FLAG;
		return;
	}
	*flags &= ~TRAP_FLAG;
	pending = NULL;
	if (interrupt)
		interrupt();
}

bool port_interrupt_at(unsigned long steps, void (*code)(void), void (*interrupt)(void))
{
	struct sigaction action = { .sa_sigaction = on_step, .sa_flags = SA_SIGINFO };

	sigaction(SIGTRAP, &action, NULL);
	steps_left = steps;
	pending = interrupt;
	__asm__ volatile("int3" ::: "memory");
	code();
	return !__atomic_exchange_n(&pending, NULL, __ATOMIC_SEQ_CST);
}
