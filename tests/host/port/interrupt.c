/*
 * Interrupting code at each of its instructions. The CPU's trap flag steps through it once, and at
 * every step a forked copy takes the interrupt and runs on from there.
 */
#include "host_port.h"
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define TRAP_FLAG 0x100

static void (*volatile pending)(void);
static volatile bool is_copy;
static volatile long steps, failures;

static void on_step(int signal, siginfo_t *info, void *argument)
{
	greg_t *flags = &((ucontext_t *)argument)->uc_mcontext.gregs[REG_EFL];
	int status = -1;

	(void)signal;
	(void)info;
	*flags &= ~TRAP_FLAG;
	if (!pending)
		return;
	if (fork() == 0) {
		is_copy = true;
		/* Or cmocka would go on to the next test after a failure. */
		setenv("CMOCKA_TEST_ABORT", "1", 1);
		pending();
		return;
	}
	wait(&status);
	steps++;
	failures += status != 0;
	*flags |= TRAP_FLAG;
}

long port_interrupt_everywhere(void (*code)(void), void (*interrupt)(void), void (*check)(void))
{
	struct sigaction action = { .sa_sigaction = on_step, .sa_flags = SA_SIGINFO };

	sigaction(SIGTRAP, &action, NULL);
	steps = failures = 0;
	pending = interrupt;
	__asm__ volatile("int3" ::: "memory");
	code();
	pending = NULL;
	if (is_copy) {
		check();
		_exit(0);
	}
	return failures ? -failures : steps;
}
