/* Removes what a module has left registered, which would otherwise point into freed memory. */
#include "loader.h"
#include <arch/traps.h>
#include <kernel/proc.h>
#include <kernel/slab.h>
#include <kernel/time.h>
#include <kernel/vmalloc.h>

static bool leads_into(const struct trace_registration *registration,
		       const struct loaded_module *module)
{
	return module_contains(module, registration->probe.function) ||
	       module_contains(module, registration->probe.data) ||
	       module_contains(module, registration->name);
}

static void detach_probes(const struct loaded_module *module)
{
	struct trace_registration *next;

	trace_port_lock();
	for (struct trace_registration *each = trace_registrations; each; each = next) {
		next = each->next;
		if (leads_into(each, module)) {
			pr_warn("%s: detaching %ps, which it left on tracepoint %s",
				module->module.name, (void *)each->probe.function, each->name);
			trace_registration_remove(each);
		}
	}
	module_hooks_call(stopped, module);
	trace_port_unlock();
}

/* Timers go last, since a probe may start one. */
void module_remove_leftovers(const struct loaded_module *module)
{
	struct nmi_handler *handler;
	unsigned int timers;

	proc_remove_left_by(&module->module);
	while ((handler = nmi_handler_in(module->memory, module->size))) {
		pr_warn("%s: unregistering %ps, which it left as an NMI handler",
			module->module.name, (void *)handler->handle);
		nmi_unregister(handler);
	}
	detach_probes(module);
	timers = timers_cancel_in(module->memory, module->size);
	if (timers)
		pr_warn("%s: cancelled the timers that it left pending (%u)", module->module.name,
			timers);
}

static void cancel_timers_in_block(const void *block, void *caller)
{
	unsigned int timers = block ? timers_cancel_in(block, ksize(block)) : 0;

	if (timers)
		pr_warn("%pS: cancelled the pending timers in memory that it freed (%u)", caller,
			timers);
}

void module_kfree(const void *block)
{
	cancel_timers_in_block(block, (void *)RETURN_ADDRESS());
	kfree_for(block, RETURN_SLOT());
}

void module_vfree(const void *block)
{
	cancel_timers_in_block(block, (void *)RETURN_ADDRESS());
	vfree(block);
}
