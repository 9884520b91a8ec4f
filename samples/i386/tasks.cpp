/* The scheduler, and the calls that give a viewer its tracks. It runs with interrupts off. */
#include "tasks.h"
#include "machine.h"
#include <trace/function.h>
#include <trace/ready.h>

int tasks::current;
unsigned tasks::pins, tasks::ticks;
bool tasks::in_interrupt;

using namespace tasks;

namespace
{
enum Call {
	call_sleep,
	call_exit
};

const char *const call_names[] = { "sleep", "exit" };
constexpr int task_limit = 4, stack_words = 2048, saved_registers = 8;

struct Task {
	const char *name;
	void (*body)();
	int state; /* a TRACE_TASK_ */
	unsigned wake_at;
	void *stack_pointer;
	uintptr_t stack[stack_words];
#if TRACE_WITH_FUNCTIONS
	ftrace_returns returns;
#endif
} table[task_limit]; /* by pid */

int count = 1, alive;

void syscall(long number, unsigned long argument)
{
	asm volatile("int %2"
		     : "+a"(number), "+d"(argument)
		     : "i"(machine::syscall_vector)
		     : "ecx", "memory");
}

void begin_task()
{
	asm volatile("sti" : : : "memory");
	table[current].body();
	syscall(call_exit, 0);
}

int next_runnable()
{
	for (int step = 1; step <= count; step++) {
		int pid = (current + step) % count;

		if (pid && table[pid].state == TRACE_TASK_RUNNABLE)
			return pid;
	}
	return 0;
}

void schedule()
{
	int pid = next_runnable();
	Task &previous = table[current], &next = table[pid];

	if (pid == current)
		return;
	trace_sched_switch(current, previous.name, previous.state, pid, next.name);
	current = pid;
	switch_stacks(&previous.stack_pointer, next.stack_pointer);
}

void wake(int pid)
{
	trace_sched_waking(pid, table[pid].name, 0);
	table[pid].state = TRACE_TASK_RUNNABLE;
}
} // namespace

#if TRACE_WITH_FUNCTIONS
ftrace_returns *trace_port_current_returns()
{
	return &table[current].returns;
}
#endif

void on_timer()
{
	in_interrupt = true;
	trace_irq_handler_entry(machine::timer_irq, "timer");
	trace_store(ticks, ticks + 1);
	for (int pid = 1; pid < count; pid++) {
		if (table[pid].state == TRACE_TASK_SLEEPING && table[pid].wake_at <= ticks)
			wake(pid);
	}
	machine::end_interrupt();
	trace_irq_handler_exit(machine::timer_irq, true);
	in_interrupt = false;
	if (!pins)
		schedule();
}

long on_syscall(long number, unsigned long argument)
{
	Task &task = table[current];

	trace_sys_enter(number, argument, 0, 0, 0, 0, 0);
	if (number == call_sleep) {
		task.state = TRACE_TASK_SLEEPING;
		task.wake_at = ticks + argument;
	} else {
		task.state = TRACE_TASK_EXITED;
		alive--;
	}
	schedule();
	trace_sys_exit(number, 0);
	return 0;
}

void tasks::spawn(const char *name, void (*body)())
{
	if (count == task_limit)
		machine::power_off(false);

	Task &task = table[count];
	uintptr_t *return_address = &task.stack[stack_words - 2];

	task.name = name;
	task.body = body;
	*return_address = reinterpret_cast<uintptr_t>(begin_task);
	task.stack_pointer = return_address - saved_registers;
	alive++;
	wake(count++);
}

void tasks::run()
{
	table[0].name = "idle";
	trace_name_syscalls(call_names, TRACE_COUNT(call_names));
	while (alive)
		asm volatile("sti; hlt; cli" : : : "memory");
}

void tasks::sleep(unsigned duration)
{
	syscall(call_sleep, duration);
}
