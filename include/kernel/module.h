/*
 * Loadable modules. With <trace/tracepoint.h> and the events' headers, this is all that a module
 * includes. It must never include an events header: a module may have CREATE_TRACE_POINTS defined.
 */
#ifndef KERNEL_MODULE_H
#define KERNEL_MODULE_H

#include <kernel/module_param.h>
#include <kernel/printk.h>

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
 * A use keeps a module from being unloaded. There are no new ones once unloading has begun. NULL
 * stands for the kernel itself. Context: task or interrupt.
 */
bool try_module_get(struct module *module);
void module_put(struct module *module);

/* The module that `address` lies in, or NULL. The caller must know that it stays. Context: task. */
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

/* Stands for the headers that the kernel was built from. The build generates it. */
extern const char module_vermagic[];

#ifdef KBUILD_MODNAME

#include <kernel/module_compat.h>

#define MODULE_UNIQUE_(prefix, number) prefix##number
#define MODULE_UNIQUE(prefix, number) MODULE_UNIQUE_(prefix, number)

/* Adds "tag=text" to the strings in .modinfo. */
#define MODULE_INFO(tag, text)                                                           \
	static const char MODULE_UNIQUE(__modinfo_, __COUNTER__)[] __section(".modinfo") \
		__used __aligned(1) = #tag "=" text

#define MODULE_LICENSE(text) MODULE_INFO(license, text)
#define MODULE_AUTHOR(text) MODULE_INFO(author, text)
#define MODULE_DESCRIPTION(text) MODULE_INFO(description, text)
#define MODULE_VERSION(text) MODULE_INFO(version, text)
#define MODULE_ALIAS(text) MODULE_INFO(alias, text)
#define MODULE_PARM_DESC(name, text) MODULE_INFO(parm, #name ":" text)

MODULE_INFO(name, KBUILD_MODNAME);
MODULE_INFO(vermagic, MODULE_VERMAGIC);

/* The loader supplies it. It is in the heap, which code reaches only through a 64-bit pointer. */
extern struct module __this_module;
static struct module *const volatile __this_module_address __maybe_unused = &__this_module;
#define THIS_MODULE __this_module_address

/* A module with the first and without the second can never be unloaded. */
int init_module(void);
void cleanup_module(void);

#define MODULE_ENTRY_POINT(entry, function)                                                   \
	_Static_assert(__builtin_types_compatible_p(__typeof__(entry), __typeof__(function)), \
		       #function " must have the type of " #entry);                           \
	__typeof__(entry) entry __attribute__((alias(#function)));

#define module_init(function) MODULE_ENTRY_POINT(init_module, function)
#define module_exit(function) MODULE_ENTRY_POINT(cleanup_module, function)

#else

#define THIS_MODULE ((struct module *)NULL)

#endif
#endif
