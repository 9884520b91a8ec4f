/* The loaded modules, and their reference counts. */
#include "loader.h"
#include <kernel/node.h>
#include <kernel/string.h>
#include <kernel/text.h>
#include <uapi/errno.h>

DEFINE_MUTEX(module_list_lock);
struct loaded_module *modules;

static struct spinlock use_lock; /* interrupts off */

int module_refuse(const struct loaded_module *module, int err, const char *format, ...)
{
	char cause[LOG_TEXT_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(cause, sizeof(cause), format, arguments);
	va_end(arguments);
	pr_err("%s: %s", *module->module.name ? module->module.name : "module", cause);
	return err;
}

struct loaded_module *module_named(const char *name)
{
	struct loaded_module *module = modules;

	while (module && strcmp(module->module.name, name) != 0)
		module = module->next;
	return module;
}

static void relink(struct loaded_module **link, struct loaded_module *module)
{
	unsigned long flags;

	mutex_lock(&module_list_lock);
	flags = spin_lock_irqsave(&use_lock);
	*link = module;
	spin_unlock_irqrestore(&use_lock, flags);
	mutex_unlock(&module_list_lock);
}

void module_list(struct loaded_module *module)
{
	static u64 last_serial;

	module->serial = ++last_serial;
	module->next = modules;
	relink(&modules, module);
}

void module_unlist(struct loaded_module *module)
{
	struct loaded_module **link = &modules;

	while (*link != module)
		link = &(*link)->next;
	relink(link, module->next);
}

struct module *module_containing(const void *address)
{
	unsigned long flags = spin_lock_irqsave(&use_lock);
	struct loaded_module *module = modules;

	while (module && !module_contains(module, address))
		module = module->next;
	spin_unlock_irqrestore(&use_lock, flags);
	return module ? &module->module : NULL;
}

void module_set_state(struct loaded_module *module, enum module_state state)
{
	unsigned long flags = spin_lock_irqsave(&use_lock);

	module->module.state = state;
	spin_unlock_irqrestore(&use_lock, flags);
}

bool module_stop_uses(struct loaded_module *module)
{
	unsigned long flags = spin_lock_irqsave(&use_lock);
	bool unused = !module->module.uses;

	if (unused)
		module->module.state = MODULE_UNLOADING;
	spin_unlock_irqrestore(&use_lock, flags);
	return unused;
}

bool try_module_get(struct module *module)
{
	unsigned long flags;
	bool got;

	if (!module)
		return true;
	flags = spin_lock_irqsave(&use_lock);
	got = module->state != MODULE_UNLOADING;
	module->uses += got;
	spin_unlock_irqrestore(&use_lock, flags);
	return got;
}

void module_put(struct module *module)
{
	unsigned long flags;

	if (!module)
		return;
	flags = spin_lock_irqsave(&use_lock);
	if (module->uses)
		module->uses--;
	else
		pr_warn("%s: module_put() without a use", module->name);
	spin_unlock_irqrestore(&use_lock, flags);
}

bool module_needs(const struct loaded_module *user, const struct loaded_module *owner)
{
	trace_for_each(need, user->needs) {
		if (need->owner == owner)
			return true;
	}
	return false;
}

static void show_users(struct text *text, const struct loaded_module *module)
{
	size_t start = text->length;

	trace_for_each(user, modules) {
		if (module_needs(user, module))
			text_printf(text, "%s,", user->module.name);
	}
	if (module->init && !module->exit)
		text_puts(text, "[permanent],");
	if (text->length == start)
		text_puts(text, "-");
}

static int modules_show(struct file *file __maybe_unused, struct text *text)
{
	static const char *const states[] = { [MODULE_LOADING] = "Loading",
					      [MODULE_LIVE] = "Live",
					      [MODULE_UNLOADING] = "Unloading" };

	mutex_lock(&module_list_lock);
	trace_for_each(module, modules) {
		text_printf(text, "%s %zu %u ", module->module.name, module->size,
			    READ_ONCE(module->module.uses));
		show_users(text, module);
		text_printf(text, " %s 0x%016lx\n", states[READ_ONCE(module->module.state)],
			    proc_shows_addresses() ? (unsigned long)module->memory : 0);
	}
	mutex_unlock(&module_list_lock);
	return 0;
}

NODE_ADD(proc_root, "modules", S_IFREG | 0444, .show = modules_show);
