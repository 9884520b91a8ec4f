/*
 * For QEMU's RISC-V `virt` machine. Two tasks take turns to make a system call, during which the
 * timer strikes, and then it panics. The test puts the guide's lines under the comments that match.
 */
#include "kernel.h"
/* At the top of each file that has one */

#define FINISHER (*(volatile uint32_t *)0x100000)
#define MTIMECMP (*(volatile uint64_t *)0x2004000)
#define MTIME (*(volatile uint64_t *)0x200bff8)
#define FINISHER_PASS 0x5555
#define MIE_TIMER 0x80
#define MSTATUS_MIE 0x8
#define TIMER_IRQ 7
#define ROUNDS 3

static struct task idle = { 0, "idle", false };
static struct task tasks[] = { { 1, "reader", true }, { 2, "writer", true } };
static volatile unsigned ticks, preempt_count;
struct task *current;

uint64_t nanoseconds_since_boot(void)
{
	return MTIME * 100;
}

unsigned this_cpu(void)
{
	return 0;
}

void preempt_disable(void)
{
	preempt_count++;
}

void preempt_enable(void)
{
	preempt_count--;
}

static void wake(struct task *task)
{
	/* Where a task is woken */
	task->asleep = false;
}

static void panic(const char *reason __attribute__((__unused__)))
{
	/* First thing in a panic */
	wake(&tasks[0]);
	while (!preempt_count)
		FINISHER = FINISHER_PASS;
}

static __attribute__((__interrupt__("machine"), __aligned__(4))) void trap(void)
{
	int irq __attribute__((__unused__)) = TIMER_IRQ;

	/* Before an interrupt's handler */
	MTIMECMP = UINT64_MAX;
	ticks++;
	/* After the handler, and before any switch */
}

static void switch_to(struct task *next)
{
	struct task *prev __attribute__((__unused__)) = current ? current : &idle;

	/* Just before a switch; the idle task's pid is 0 */
	current = next;
}

static long system_call(long number, const unsigned long *args)
{
	unsigned before = ticks;
	long result = (long)args[2] * number;

	/* Before a system call */
	MTIMECMP = 0;
	while (ticks == before)
		;
	if (number == 2) {
		/* Wherever you would print */
	}
	/* After it */
	return result;
}

static __attribute__((__used__)) void boot(void)
{
	static const unsigned long args[] = { 1, 2, 3, 4, 5, 6 };

	/* At boot, once the clock runs */
	MTIMECMP = UINT64_MAX;
	__asm__ volatile("csrw mtvec, %0; csrs mie, %1; csrs mstatus, %2" ::"r"(trap),
			 "r"(MIE_TIMER), "r"(MSTATUS_MIE));
	for (int turn = 0; turn < 2 * ROUNDS; turn++) {
		wake(&tasks[turn % 2]);
		switch_to(&tasks[turn % 2]);
		system_call(current->pid, args);
		current->asleep = true;
	}
	switch_to(&idle);
	panic("nothing is left to run");
}

__asm__(".pushsection .text.start, \"ax\"; li sp, 0x80800000; j boot; .popsection");
