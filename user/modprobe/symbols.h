/* What a module's file needs and offers, from its ELF symbol table. */
#ifndef MODPROBE_SYMBOLS_H
#define MODPROBE_SYMBOLS_H

#include <lib/memory.h>

struct module_symbols {
	struct strings imports;
	struct strings exports;
};

/* A file that is unreadable or damaged has no symbols. Loading it will tell what is wrong. */
void module_symbols_read(const char *path, struct module_symbols *symbols);

#endif
