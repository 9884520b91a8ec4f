/* What the tracing core needs of this kernel; <trace/port.h> has the contracts. */
#include <arch/text_patch.h>
#include <kernel/mutex.h>
#include <kernel/sched.h>
#include <kernel/slab.h>
#include <kernel/smp.h>
#include <kernel/string.h>
#include <kernel/symbols.h>
#include <kernel/syscall.h>
#include <kernel/task.h>
#include <kernel/uaccess.h>
#include <trace/instance.h>
#include <trace/unit.h>

_Static_assert(MAX_CPUS <= TRACE_CPU_LIMIT, "the core keeps a set of CPUs in one word");
_Static_assert(CONTEXT_NEED_RESCHED == TRACE_FLAG_NEED_RESCHED &&
		       CONTEXT_HARDIRQ == TRACE_FLAG_HARDIRQ && CONTEXT_NMI == TRACE_FLAG_NMI,
	       "the context byte is copied into records");

static DEFINE_MUTEX(trace_mutex);

unsigned trace_port_cpu_count(void)
{
	return cpu_count;
}

void trace_port_lock(void)
{
	mutex_lock(&trace_mutex);
}

void trace_port_unlock(void)
{
	mutex_unlock(&trace_mutex);
}

void trace_port_wait_for_probes(void)
{
	sched_synchronize();
}

void *trace_port_alloc(size_t size)
{
	return kzalloc(size);
}

void trace_port_free(void *memory)
{
	kfree(memory);
}

bool trace_port_symbol_at(uintptr_t address, struct trace_symbol *symbol)
{
	return symbol_at(address, symbol);
}

bool trace_port_symbol_named(const char *name, struct trace_symbol *symbol)
{
	return symbol_named(name, symbol);
}

unsigned trace_port_stack(uintptr_t *frames, unsigned capacity)
{
	return stack_trace_save_beyond(symbol_is_trace_entrance, frames, capacity);
}

bool trace_port_read_string(char *buffer, size_t size, uintptr_t address, bool user)
{
	long length = user ? strncpy_from_user_nofault(buffer, (const char __user *)address, size)
			   : strncpy_from_kernel_nofault(buffer, (const char *)address, size);

	buffer[size - 1] = '\0';
	return length >= 0;
}

const char *trace_port_task_name(void)
{
	return current->comm;
}

const char *trace_port_syscall_name(long number)
{
	return syscall_name(number);
}

static bool site_is_stale(const struct trace_site *site)
{
	return (*(const u8 *)site->code == SITE_JMP_OPCODE) != (site->tracepoint->probes != NULL);
}

static void site_rewrite(const struct trace_site *site)
{
	u8 code[SITE_SIZE] = { SITE_NOP };

	if (site->tracepoint->probes) {
		s32 distance = (s32)(site->target - (site->code + SITE_SIZE));

		code[0] = SITE_JMP_OPCODE;
		memcpy(&code[1], &distance, sizeof(distance));
	}
	text_patch_write((void *)site->code, code, sizeof(code));
}

/* The first stale site from `site` on, in this unit or a later one. */
static const struct trace_site *next_stale(const struct trace_unit **unit,
					   const struct trace_site *site)
{
	for (;;) {
		for (; site < (*unit)->sites_end; site++) {
			if (site_is_stale(site))
				return site;
		}
		*unit = (*unit)->next;
		if (!*unit)
			return NULL;
		site = (*unit)->sites;
	}
}

void trace_port_patch(void)
{
	const struct trace_unit *unit = trace_units, *searched;
	const struct trace_site *site = next_stale(&unit, unit->sites);
	size_t count = 0;

	/* Counted first, so that the other CPUs stand still only from the first to the last. */
	searched = unit;
	for (const struct trace_site *each = site; each; each = next_stale(&searched, each + 1))
		count++;
	if (!count)
		return;
	text_patch_begin();
	for (site_rewrite(site); --count; site_rewrite(site))
		site = next_stale(&unit, site + 1);
	text_patch_end();
}
