/* How another layer follows modules: TABLE_ENTRY(module_hooks) = { ... }, with any of these. */
#ifndef KERNEL_MODULE_HOOKS_H
#define KERNEL_MODULE_HOOKS_H

#include <kernel/table.h>
#include <kernel/types.h>

struct module_extent {
	const char *name;
	const char *memory; /* its code and data */
	size_t size;
};

/* Context: the trace lock. A module's functions and symbols are listed during all three. */
struct module_hooks {
	void (*loaded)(const struct module_extent *module);    /* before its init function */
	void (*stopped)(const struct module_extent *module);   /* remove what it left registered */
	void (*unloading)(const struct module_extent *module); /* its code will not run again */
};

#endif
