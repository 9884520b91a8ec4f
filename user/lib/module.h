/* Loading, removing and listing the kernel's modules. */
#ifndef LIB_MODULE_H
#define LIB_MODULE_H

#include <stdbool.h>

/* The name that the kernel knows: "dir/my-probe.ko" and "my-probe" give "my_probe". Free it. */
char *module_name(const char *name_or_path);

/*
 * On failure, these report it with the cause that the kernel logged. With `may_be_loaded`, finding
 * a module of that name in the kernel is a success.
 */
bool module_insert(const char *path, const char *parameters, bool may_be_loaded);
bool module_remove(const char *name);

/* A line of /proc/modules. */
struct loaded_module {
	struct loaded_module *next;
	char *name;
	unsigned long size;
	int use_count;
	char *users; /* the modules that need its symbols, separated by commas */
};

/* Newest first. Ends the program if the list cannot be read. */
struct loaded_module *loaded_modules_read(void);
const struct loaded_module *loaded_modules_find(const struct loaded_module *list, const char *name);
void loaded_modules_free(struct loaded_module *list);
bool module_is_loaded(const char *name);

#endif
