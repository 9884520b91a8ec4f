/*
 * What the loader's parts share.
 *
 * One load or unload runs at a time, init and exit functions included, under load.c's own mutex.
 * It takes module_list_lock only to change the list, so a slow init blocks no reader.
 */
#ifndef KERNEL_MODULE_LOADER_H
#define KERNEL_MODULE_LOADER_H

#include <kernel/module.h>
#include <kernel/module_hooks.h>
#include <kernel/mutex.h>
#include <kernel/symbols.h>
#include <trace/image.h>
#include <trace/registration.h>

/* Immutable while it is listed, apart from `module`, the entry points and the links. */
struct loaded_module {
	struct module module;
	u64 serial; /* never given to another */
	bool gpl_compatible;

	char *memory; /* code, then constants, then variables */
	size_t size;
	int (*init)(void);
	void (*exit)(void);

	const struct exported_symbol *exports, *exports_end;
	const struct module_parameter *parameters, *parameters_end;
	struct parameter_string *strings; /* module_list_lock: the values of charp parameters */
	const struct trace_constant *constants, *constants_end;
	struct class_copy *classes;
	struct trace_image trace;
	struct symbol_set symbols;

	struct module_need *needs;  /* the modules whose symbols it uses */
	struct loaded_module *next; /* write: module_list_lock and the uses' lock; read: either */
};

struct module_need {
	struct loaded_module *owner;
	struct module_need *next;
};

extern struct mutex module_list_lock;
extern struct loaded_module *modules; /* the newest first */

static inline bool module_contains(const struct loaded_module *module, const void *address)
{
	return lies_in(address, module->memory, module->size);
}

#define module_hooks_call(hook, loaded)                                                     \
	do {                                                                                \
		table_for_each(hooks, module_hooks) {                                       \
			if (hooks->hook)                                                    \
				hooks->hook(&(struct module_extent){ (loaded)->module.name, \
								     (loaded)->memory,      \
								     (loaded)->size });     \
		}                                                                           \
	} while (0)

/* Logs "NAME: cause", and gives `err`. */
int module_refuse(const struct loaded_module *module, int err, const char *format, ...)
	__printf(3, 4);

/* list.c. Context: a load or an unload; for the two that only read, module_list_lock is enough. */
void module_list(struct loaded_module *module);
void module_unlist(struct loaded_module *module);
struct loaded_module *module_named(const char *name);
bool module_needs(const struct loaded_module *user, const struct loaded_module *owner);
void module_set_state(struct loaded_module *module, enum module_state state);

/* Makes it MODULE_UNLOADING, unless it has uses. */
bool module_stop_uses(struct loaded_module *module);

/* link.c. Gives a module its name, memory and tables from a file, and undoes that, also in part. */
int module_link(struct loaded_module *module, const void *file, size_t size);
void module_unlink(struct loaded_module *module);

/* event_constants.c. Before its events are added, and after they are removed. */
int module_apply_constants(struct loaded_module *module);
void module_free_classes(struct loaded_module *module);

/* leftovers.c. Removes its files in /proc, NMI handlers, probes and timers, with a warning. */
void module_remove_leftovers(const struct loaded_module *module);

/* Modules' kfree() and vfree(). A timer must leave its queue before its memory is reused. */
void module_kfree(const void *block);
void module_vfree(const void *block);

/* exports.c. Another layer exports a symbol with TABLE_ENTRY(exported_symbol). */
const struct exported_symbol *kernel_export_named(const char *name);

/* parameters.c. Sets them from init_module()'s text, which it cuts up; logs a refusal. */
int module_parameters_set(struct loaded_module *module, char *text);

/* Context: the module is not listed. */
void module_parameters_free(struct loaded_module *module);

#endif
