/* What the tracing core needs of this kernel; <trace/port.h> has the contracts. */
#include <arch/text_patch.h>
#include <kernel/mutex.h>
#include <kernel/sched.h>
#include <kernel/slab.h>
#include <kernel/smp.h>
#include <kernel/symbols.h>
#include <kernel/uaccess.h>
#include <trace/image.h>

_Static_assert(MAX_CPUS <= TRACE_CPU_LIMIT, "the core keeps a set of CPUs in one word");
_Static_assert(CONTEXT_NEED_RESCHED == TRACE_FLAG_NEED_RESCHED &&
		       CONTEXT_HARDIRQ == TRACE_FLAG_HARDIRQ && CONTEXT_NMI == TRACE_FLAG_NMI,
	       "the context byte is copied into records");

static DEFINE_MUTEX(trace_mutex);

__notrace unsigned trace_port_cpu_count(void)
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
	synchronize_rcu();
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

__notrace unsigned trace_port_stack(uintptr_t *frames, unsigned capacity)
{
	return stack_trace_save_probed(frames, NULL, capacity);
}

bool trace_port_read_string(char *buffer, size_t size, uintptr_t address, bool user)
{
	long length = user ? strncpy_from_user_nofault(buffer, (const char __user *)address, size)
			   : strncpy_from_kernel_nofault(buffer, (const char *)address, size);

	buffer[size - 1] = '\0';
	return length >= 0;
}

static bool site_is_stale(const struct trace_site *site)
{
	return (*(const u8 *)site->code == SITE_JMP_OPCODE) != (site->tracepoint->probes != NULL);
}

/* The other CPUs are held from the first rewrite to the last. */
static void rewrite_stale(const struct trace_site *site, const struct trace_site *end, bool *begun)
{
	for (; site < end; site++) {
		if (!site_is_stale(site))
			continue;
		if (!*begun)
			text_patch_begin();
		*begun = true;
		text_patch_branch(site->code, SITE_JMP_OPCODE,
				  site->tracepoint->probes ? site->target : 0);
	}
}

__notrace void trace_port_patch(const struct trace_site *first, const struct trace_site *end)
{
	bool begun = false;

	trace_for_each(image, trace_images->next)
		rewrite_stale(image->sections.sites, image->sections.sites_end, &begun);
	rewrite_stale(first, end, &begun);
	if (begun)
		text_patch_end();
}
