/*
 * The kprobes and kretprobes that modules register.
 *
 * A kretprobe is a probe at the entry, which takes an instance for the call, and one at the return,
 * which finds that by the task and the stack pointer. The second is attached for as long as the
 * kretprobe is registered, so every instance comes back, unless its task exits first.
 */
#include "kprobe.h"
#include <kernel/kprobes.h>
#include <kernel/module.h>
#include <kernel/module_hooks.h>
#include <kernel/preempt.h>
#include <kernel/slab.h>
#include <kernel/smp.h>
#include <kernel/task_hooks.h>
#include <kernel/vmalloc.h>
#include <trace/function_port.h>
#include <uapi/errno.h>

#define INSTANCES_MIN 10U
#define INSTANCES_MAX 4096
#define INSTANCE_DATA_MAX 4096

/* Immutable, apart from the last three. Finding a module's leftovers reads only this. */
struct registered {
	struct kprobe *kprobe;
	struct kretprobe *kretprobe; /* or NULL */
	const void *handlers[2];
	struct code_probe before, after;
	char *instances;
	size_t instance_size, instances_size;

	bool enabled, gone;	 /* control */
	struct registered *next; /* write: control; read: preemption off */
};

static struct registered *all;

#define for_each_instance(instance, probe)                                     \
	for (struct kretprobe_instance *instance = (void *)(probe)->instances; \
	     lies_in(instance, (probe)->instances, (probe)->instances_size);   \
	     instance = (void *)instance + (probe)->instance_size)

static void on_kprobe(struct code_probe *code, const struct pt_regs *regs)
{
	struct kprobe *kprobe = container_of(code, struct registered, before)->kprobe;
	struct pt_regs copy = *regs;

	if (kprobe->pre_handler)
		kprobe->pre_handler(kprobe, &copy);
}

static struct kretprobe_instance *take_instance(const struct registered *probe)
{
	const struct ftrace_returns *returns = trace_port_returns();

	/* Every other client of this entry may push a frame before the return probe does. */
	if (!returns || returns->top - returns->frames > FTRACE_FRAMES_MAX - FTRACE_CLIENTS_MAX)
		return NULL;
	for_each_instance(instance, probe)
	{
		struct task_struct *nobody = NULL;

		if (trace_swap(instance->task, nobody, current))
			return instance;
	}
	return NULL;
}

static void put_instance(struct kretprobe_instance *instance)
{
	instance->stack = 0;
	trace_publish(instance->task, NULL);
}

static void on_entry(struct code_probe *code, const struct pt_regs *regs)
{
	const struct registered *probe = container_of(code, struct registered, before);
	struct kretprobe_instance *instance = take_instance(probe);
	struct kretprobe *kretprobe = probe->kretprobe;
	struct pt_regs copy = *regs;

	if (!instance) {
		trace_add(kretprobe->nmissed, 1);
		return;
	}
	instance->rp = kretprobe;
	instance->ret_addr = (kprobe_opcode_t *)ftrace_caller((const uintptr_t *)regs->sp);
	instance->stack = regs->sp + sizeof(uintptr_t);
	if (kretprobe->entry_handler && kretprobe->entry_handler(instance, &copy))
		put_instance(instance);
}

static void on_return(struct code_probe *code, const struct pt_regs *regs)
{
	const struct registered *probe = container_of(code, struct registered, after);
	struct pt_regs copy = *regs;

	for_each_instance(instance, probe)
	{
		if (trace_load(instance->task) != current || instance->stack != regs->sp)
			continue;
		if (probe->kretprobe->handler)
			probe->kretprobe->handler(instance, &copy);
		put_instance(instance);
		return;
	}
}

static void task_freed(struct task_struct *task)
{
	preempt_disable();
	for (struct registered *probe = trace_acquire(all); probe;
	     probe = trace_acquire(probe->next)) {
		for_each_instance(instance, probe)
		{
			if (trace_load(instance->task) == task)
				put_instance(instance);
		}
	}
	preempt_enable();
}

TABLE_ENTRY(task_hooks) = { .freed = task_freed };

static struct registered **link_to(const struct kprobe *kprobe)
{
	struct registered **link = &all;

	while (*link && (*link)->kprobe != kprobe)
		link = &(*link)->next;
	return link;
}

static int set_enabled(struct registered *probe, bool enabled)
{
	int err = 0;

	if (enabled == probe->enabled)
		return 0;
	if (enabled)
		err = probe->gone ? -EINVAL : code_probe_attach(&probe->before);
	else
		code_probe_detach(&probe->before);
	if (!err)
		probe->enabled = enabled;
	return err;
}

static void detach(struct registered *probe)
{
	set_enabled(probe, false);
	if (probe->kretprobe && !probe->gone)
		code_probe_detach(&probe->after);
	probe->gone = true;
	code_probes_apply();
}

static void remove(struct registered **link)
{
	struct registered *probe = *link;

	trace_publish(*link, probe->next);
	detach(probe);
	vfree(probe->instances);
	kfree(probe);
}

static int aim(struct registered *probe)
{
	const struct kprobe *kprobe = probe->kprobe;
	uintptr_t address = (uintptr_t)kprobe->addr;
	const char *cause;
	int err = 0;

	if (!kprobe->symbol_name == !address || *link_to(kprobe))
		return -EINVAL;
	if (kprobe->post_handler)
		return -EOPNOTSUPP;
	if (!address)
		err = function_named(trace_span_of(kprobe->symbol_name), &address);
	address += kprobe->offset;
	if (!err && probe->kretprobe)
		err = code_probe_aim(&probe->after, address, true, &cause);
	return err ?: code_probe_aim(&probe->before, address, false, &cause);
}

static int await_returns(struct registered *probe)
{
	struct kretprobe *kretprobe = probe->kretprobe;
	int count = kretprobe->maxactive > 0 ? kretprobe->maxactive
					     : (int)max(INSTANCES_MIN, 2U * cpu_count);
	int err;

	if (count > INSTANCES_MAX || kretprobe->data_size > INSTANCE_DATA_MAX)
		return -E2BIG;
	probe->instance_size =
		sizeof(struct kretprobe_instance) + ALIGN_UP(kretprobe->data_size, sizeof(long));
	probe->instances_size = count * probe->instance_size;
	probe->instances = vmalloc(probe->instances_size);
	if (!probe->instances)
		return -ENOMEM;
	for_each_instance(instance, probe) put_instance(instance);
	err = code_probe_attach(&probe->after);
	if (err) {
		vfree(probe->instances);
		return err;
	}
	code_probes_apply();
	kretprobe->maxactive = count;
	kretprobe->nmissed = 0;
	return 0;
}

/* Takes the probe, even if it fails. */
static int add(struct registered *probe)
{
	struct kprobe *kprobe = probe->kprobe;
	kprobe_opcode_t *given = kprobe->addr;
	int err = aim(probe);

	if (!err && probe->kretprobe)
		err = await_returns(probe);
	if (err) {
		kfree(probe);
		return err;
	}
	probe->next = all;
	trace_publish(all, probe);
	kprobe->addr = (kprobe_opcode_t *)probe->before.entry;
	kprobe->flags &= KPROBE_FLAG_DISABLED;
	kprobe->nmissed = 0;
	err = set_enabled(probe, !kprobe->flags);
	if (err) {
		kprobe->addr = given;
		remove(&all);
		return err;
	}
	code_probes_apply();
	return 0;
}

static int register_copy(const struct registered *model)
{
	struct registered *probe = kmalloc(sizeof(*probe));
	int err;

	if (!probe)
		return -ENOMEM;
	*probe = *model;
	probe->before.also_missed = &probe->kprobe->nmissed;
	trace_port_lock();
	err = add(probe);
	trace_port_unlock();
	return err;
}

int register_kprobe(struct kprobe *kprobe)
{
	return register_copy(&(struct registered){ .kprobe = kprobe,
						   .handlers = { kprobe->pre_handler },
						   .before.handler = on_kprobe });
}

int register_kretprobe(struct kretprobe *kretprobe)
{
	return register_copy(
		&(struct registered){ .kprobe = &kretprobe->kp,
				      .kretprobe = kretprobe,
				      .handlers = { kretprobe->handler, kretprobe->entry_handler },
				      .before.handler = on_entry,
				      .after.handler = on_return });
}

void unregister_kprobe(struct kprobe *kprobe)
{
	trace_port_lock();
	if (*link_to(kprobe))
		remove(link_to(kprobe));
	else
		kprobe->addr = NULL;
	trace_port_unlock();
}

static int switch_kprobe(struct kprobe *kprobe, bool enabled)
{
	int err;

	trace_port_lock();
	err = *link_to(kprobe) ? set_enabled(*link_to(kprobe), enabled) : -EINVAL;
	if (!err) {
		kprobe->flags &= ~KPROBE_FLAG_DISABLED;
		kprobe->flags |= enabled ? 0 : KPROBE_FLAG_DISABLED;
		code_probes_apply();
	}
	trace_port_unlock();
	return err;
}

int enable_kprobe(struct kprobe *kprobe)
{
	return switch_kprobe(kprobe, true);
}

int disable_kprobe(struct kprobe *kprobe)
{
	return switch_kprobe(kprobe, false);
}

#define EXPORT(name) TABLE_ENTRY(exported_symbol) = { #name, (const void *)&name, true }

EXPORT(register_kprobe);
EXPORT(register_kretprobe);
EXPORT(unregister_kprobe);
EXPORT(enable_kprobe);
EXPORT(disable_kprobe);

static void module_stopped(const struct module_extent *module)
{
	for (struct registered **link = &all, *probe; (probe = *link);) {
		if (lies_in(probe->kprobe, module->memory, module->size) ||
		    lies_in(probe->handlers[0], module->memory, module->size) ||
		    lies_in(probe->handlers[1], module->memory, module->size)) {
			pr_warn("%s: unregistering the kprobe that it left at %pS", module->name,
				(void *)probe->before.entry);
			remove(link);
		} else {
			link = &probe->next;
		}
	}
}

static void module_unloading(const struct module_extent *module)
{
	trace_for_each(probe, all) {
		if (!probe->gone && lies_in(probe->before.entry, module->memory, module->size)) {
			detach(probe);
			probe->kprobe->flags |= KPROBE_FLAG_GONE;
		}
	}
}

TABLE_ENTRY(module_hooks) = { .stopped = module_stopped, .unloading = module_unloading };

static void list(struct trace_text *text)
{
	trace_for_each(probe, all)
		kprobe_list_line(text, probe->before.entry, probe->kretprobe, probe->gone,
				 !probe->enabled && !probe->gone);
}

TABLE_ENTRY(kprobe_lister) = { list };
