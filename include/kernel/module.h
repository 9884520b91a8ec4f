/*
 * Loadable modules. With <trace/tracepoint.h> and the events' headers, this is all that a module
 * includes.
 */
#ifndef KERNEL_MODULE_H
#define KERNEL_MODULE_H

#include <kernel/module_param.h>
#include <kernel/printk.h>
#include <trace/printk.h>

#define MODULE_NAME_LEN 56

enum module_state {
	MODULE_LOADING,
	MODULE_LIVE,
	MODULE_UNLOADING
};

struct module {
	char name[MODULE_NAME_LEN]; /* immutable */
	enum module_state state;    /* the loader's use_lock */
	unsigned int uses;	    /* the same */
};

/*
 * A reference keeps a module from being unloaded. Taking one fails once unloading has begun. NULL
 * stands for the kernel itself. Context: task or interrupt.
 */
bool try_module_get(struct module *module);
void module_put(struct module *module);

/* The module that `address` lies in, or NULL. The caller must keep it loaded. Context: task. */
struct module *module_containing(const void *address);

struct exported_symbol {
	const char *name;
	const void *address;
	bool gpl_only;
};

#define MODULE_TABLE_ENTRY(table) __section(table) __used __aligned(8)

#define EXPORT_SYMBOL(symbol)                                                                 \
	MODULE_TABLE_ENTRY("__ksymtab")                                                       \
	const struct exported_symbol __ksymtab_##symbol = { #symbol, (const void *)&(symbol), \
							    false }

/* Only for modules whose licence is compatible with the GPL. */
#define EXPORT_SYMBOL_GPL(symbol)       \
	MODULE_TABLE_ENTRY("__ksymtab") \
	const struct exported_symbol __ksymtab_##symbol = { #symbol, (const void *)&(symbol), true }

/* The release, and a hash of the kernel's headers. The build generates it. */
extern const char module_vermagic[];

#ifdef KBUILD_MODNAME
#include <linux/module.h>
#else
#define THIS_MODULE ((struct module *)NULL)
#endif

#endif
