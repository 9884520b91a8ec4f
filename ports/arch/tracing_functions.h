/*
 * The part of function tracing that is the same everywhere: what the trampolines call.
 *
 * The kernel's hooks are compiled like the rest of it, so the tracer calls functions that can be
 * traced. It runs with interrupts off and its CPU marked busy, and ignores any entry meanwhile. To
 * find that mark it calls trace_port_cpu(), so start-up watches which functions the hooks enter,
 * and those are never patched again. One that a hook calls only later is shunned from then on: an
 * event that reads the clock would otherwise be overtaken by a record of that reading, at every
 * retry.
 */
#include <trace/function_port.h>

#ifndef TRACE_UNTRACED
#error "pass -DTRACE_WITH_FUNCTIONS=1 on the command line, where <trace/untraced.h> can see it"
#endif

struct ftrace_cpu ftrace_cpus[TRACE_CPU_LIMIT];

static struct ftrace_table *watched; /* only while one CPU runs, with interrupts off */
static bool any_shunned;	     /* atomic: spares most kernels a search at each entry */

__attribute__((__weak__)) struct ftrace_returns *trace_port_current_returns(void)
{
	return NULL;
}

/* Only the stack tracer needs these two, and sees no stack until a port defines them. */
__attribute__((__weak__)) size_t trace_port_stack_used(uintptr_t address)
{
	(void)address;
	return 0;
}

__attribute__((__weak__)) unsigned trace_port_stack_places(uintptr_t *frames, uintptr_t *places,
							   unsigned capacity)
{
	(void)frames, (void)places, (void)capacity;
	return 0;
}

/* They are never freed, since a call that began under a tracer may return long after it. */
int trace_port_need_returns(bool on)
{
	for (unsigned cpu = 0; on && cpu < trace_port_cpu_count(); cpu++) {
		struct ftrace_cpu *each = &ftrace_cpus[cpu];
		struct ftrace_returns *returns =
			each->returns ?: trace_port_alloc(sizeof(*returns));

		if (!returns)
			return -TRACE_ENOMEM;
		trace_publish(each->returns, returns);
	}
	return 0;
}

TRACE_INLINE void enter_tracer(struct ftrace_cpu *cpu, unsigned long flags)
{
	cpu->busy = true;
	cpu->irqs_were_on = arch_irqs_on(flags);
	trace_barrier();
	trace_port_probe_enter();
}

TRACE_INLINE void leave_tracer(struct ftrace_cpu *cpu)
{
	trace_port_probe_leave();
	trace_barrier();
	cpu->busy = false;
}

static void shun(uintptr_t entry)
{
	struct ftrace_function *function = ftrace_find(entry, NULL);

	if (function && !trace_load(function->shunned)) {
		trace_store(function->shunned, true);
		trace_store(any_shunned, true);
	}
}

static bool is_shunned(uintptr_t entry)
{
	struct ftrace_function *function =
		trace_load(any_shunned) ? ftrace_find(entry, NULL) : NULL;

	return function && trace_load(function->shunned);
}

/* `resume` is just after the function's entry, and `slot` holds its return address. */
TRACE_HIDDEN __attribute__((__used__)) void ftrace_arch_enter(uintptr_t resume, uintptr_t *slot)
{
	uintptr_t entry = resume - ARCH_ENTRY_SIZE;
	struct ftrace_cpu *cpu;
	unsigned long flags;

	if (trace_unlikely(trace_load(watched))) {
		for (size_t i = 0; i < watched->count; i++)
			watched->functions[i].marked |= watched->functions[i].entry == entry;
		return;
	}
	flags = arch_irq_save();
	cpu = &ftrace_cpus[trace_port_cpu()];
	if (cpu->busy) {
		shun(entry);
	} else {
		struct ftrace_client *client;

		enter_tracer(cpu, flags);
		client = trace_acquire(ftrace_target);
		/* It may have been interrupted on its way here, for as long as it takes to unpatch.
		 */
		if (arch_entry_is_on(entry) && !is_shunned(entry))
			trace_load(client->enter)(entry, slot, client);
		leave_tracer(cpu);
	}
	arch_irq_restore(flags);
}

/* Puts the real return address in `slot`. That has moved if the function popped its arguments. */
TRACE_HIDDEN __attribute__((__used__)) void ftrace_arch_return(uintptr_t value, uintptr_t *slot)
{
	unsigned long flags = arch_irq_save();
	struct ftrace_cpu *cpu = &ftrace_cpus[trace_port_cpu()];

	enter_tracer(cpu, flags);
	trace_port_returns()->top->slot = slot;
	ftrace_return(value);
	leave_tracer(cpu);
	arch_irq_restore(flags);
}

void trace_port_patch_entries(void)
{
	struct hold hold = { 0 };

	ftrace_for_each(function, table) {
		bool wanted = function->clients && !trace_load(function->shunned);

		if (arch_entry_is_on(function->entry) != wanted) {
			hold_others(&hold);
			arch_entry_write(function->entry, wanted);
		}
	}
	release_others(&hold);
}

/* Removes the marked functions. */
static void sweep(struct ftrace_table *table)
{
	size_t kept = 0;

	for (size_t i = 0; i < table->count; i++) {
		if (!table->functions[i].marked)
			table->functions[kept++] = table->functions[i];
	}
	table->count = kept;
}

static void write_all(const struct ftrace_table *table, bool on)
{
	for (size_t i = 0; i < table->count; i++)
		arch_entry_write(table->functions[i].entry, on);
	arch_refetch();
}

/* Marks the functions that the write path's hooks enter. */
static void watch_hooks(struct ftrace_table *table)
{
	struct trace_entry entry;
	uint64_t word = 0;

	trace_store(watched, table);
	trace_barrier();
	trace_port_probe_enter();
	trace_port_describe(&entry, 0);
	trace_port_local_swap(&word, 0, trace_port_clock() + trace_port_cpu());
	trace_port_cpu_count();
	trace_port_current_returns();
	trace_port_probe_leave();
	trace_barrier();
	trace_store(watched, NULL);
}

int trace_port_prepare_entries(struct ftrace_table *table)
{
	struct hold hold = { 0 };

	/* For a function that it has discarded, a linker may list 0, or the copy that it kept. */
	for (size_t i = 0; i < table->count; i++) {
		struct ftrace_function *function = &table->functions[i];

		function->marked = function->entry == (i ? function[-1].entry : 0);
		if (!function->marked && !arch_entry_is_fresh(function->entry))
			return -TRACE_EINVAL;
	}
	sweep(table);
	hold_others(&hold);
	/* A later image has none of the hooks. */
	if (table->image == trace_images) {
		write_all(table, true);
		watch_hooks(table);
	}
	write_all(table, false);
	release_others(&hold);
	sweep(table);
	return 0;
}
