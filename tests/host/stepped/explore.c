/*
 * The CPU's trap flag raises SIGTRAP after each instruction, and the handler branches: one future
 * takes the interrupt there, and the other steps on. A branch is a copy of the static data and of
 * the run's own stack, where the signal's frame has every register. It is far cheaper than a fork,
 * which is what makes every pair of instructions affordable.
 */
#include "explore.h"
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define TRAP_FLAG 0x100
#define STACK_SIZE (256ul << 10)
#define INTERRUPTS_MAX 3

/* The linker's bounds of the static data. */
extern char data_start[], end[];
#define DATA_SIZE ((size_t)(end - data_start))

struct checkpoint {
	char *data;
	char stack[STACK_SIZE];
	greg_t address; /* of the instruction before which the interrupt landed */
};

/* On the heap, so that it is not rolled back. */
static struct explorer {
	char stack[STACK_SIZE];
	ucontext_t driver;
	char *first_data;
	struct checkpoint branches[INTERRUPTS_MAX];
	unsigned depth;
	bool ended, takes_interrupt;
	struct exploration found;
} * explorer;

/* One call of run_interruptible(). */
struct window {
	bool (*interrupt)(void *);
	void *argument;
	volatile bool stepping, pending;
};

static struct window *volatile innermost;
static ucontext_t paused;
static unsigned (*explored)(const void *);
static const void *explored_argument;

static size_t stack_unused(void)
{
	return (size_t)((char *)paused.uc_mcontext.gregs[REG_RSP] - explorer->stack);
}

static void save(struct checkpoint *checkpoint)
{
	size_t unused = stack_unused();

	memcpy(checkpoint->data, data_start, DATA_SIZE);
	memcpy(checkpoint->stack + unused, explorer->stack + unused, STACK_SIZE - unused);
}

static void restore(const struct checkpoint *checkpoint)
{
	memcpy(data_start, checkpoint->data, DATA_SIZE);
	/* The compiler cannot know that this has changed `paused`. */
	__asm__ volatile("" ::: "memory");

	size_t unused = stack_unused();

	memcpy(explorer->stack + unused, checkpoint->stack + unused, STACK_SIZE - unused);
}

/* Returns twice: true, and then, when all that follows from that has been run, false. */
static bool branch(greg_t address)
{
	if (explorer->depth == INTERRUPTS_MAX)
		abort();
	explorer->branches[explorer->depth].address = address;
	swapcontext(&paused, &explorer->driver);
	return explorer->takes_interrupt;
}

static void on_step(int signal, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	struct window *window = innermost;

	(void)signal;
	(void)info;
	while (window->stepping && window->pending && branch(registers[REG_RIP]))
		window->pending = window->interrupt(window->argument);
	registers[REG_EFL] &= ~TRAP_FLAG;
	if (window->stepping && window->pending)
		registers[REG_EFL] |= TRAP_FLAG;
}

void run_interruptible(void (*code)(void *), bool (*interrupt)(void *), void *argument)
{
	struct window window = { interrupt, argument, true, true }, *outer = innermost;

	innermost = &window;
	__asm__ volatile("int3" ::: "memory");
	code(argument);
	window.stepping = false;
	__asm__ volatile("" ::: "memory");
	while (window.pending)
		window.pending = interrupt(argument);
	innermost = outer;
}

static void run_to_end(void)
{
	unsigned result = explored(explored_argument);

	explorer->found.results |= result;
	explorer->found.runs++;
	explorer->ended = true;
}

static void *allocate(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		abort();
	return memory;
}

static void start(void)
{
	if (!explorer) {
		explorer = allocate(sizeof(*explorer));
		for (unsigned i = 0; i < INTERRUPTS_MAX; i++)
			explorer->branches[i].data = allocate(DATA_SIZE);
		explorer->first_data = allocate(DATA_SIZE);
		memcpy(explorer->first_data, data_start, DATA_SIZE);
	}
	memcpy(data_start, explorer->first_data, DATA_SIZE);
	__asm__ volatile("" ::: "memory");
	explorer->depth = 0;
	explorer->found = (struct exploration){ 0 };
	getcontext(&paused);
	paused.uc_stack = (stack_t){ .ss_sp = explorer->stack, .ss_size = STACK_SIZE };
	paused.uc_link = &explorer->driver;
	makecontext(&paused, run_to_end, 0);
}

struct exploration explore(unsigned (*run)(const void *), const void *argument)
{
	struct sigaction action = { .sa_sigaction = on_step, .sa_flags = SA_SIGINFO | SA_NODEFER };

	sigaction(SIGTRAP, &action, NULL);
	start();
	explored = run;
	explored_argument = argument;
	for (;;) {
		explorer->ended = false;
		swapcontext(&explorer->driver, &paused);
		explorer->takes_interrupt = !explorer->ended;
		if (!explorer->ended)
			save(&explorer->branches[explorer->depth++]);
		else if (explorer->depth)
			restore(&explorer->branches[--explorer->depth]);
		else
			return explorer->found;
	}
}

void explore_report(void)
{
	for (unsigned i = 0; explorer && i < explorer->depth; i++)
		printf("# interrupt %u came before the instruction at %#llx\n", i + 1,
		       (unsigned long long)explorer->branches[i].address);
}
