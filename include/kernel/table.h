/*
 * Tables that the linker gathers, which is how a layer adds to the base without being named by it.
 * A table is an array of one type. Any file may define entries, and their order is unspecified.
 */
#ifndef KERNEL_TABLE_H
#define KERNEL_TABLE_H

#include <kernel/compiler.h>

#define TABLE_PASTE_(prefix, number) prefix##number
#define TABLE_PASTE(prefix, number) TABLE_PASTE_(prefix, number)

/* linker.ld sorts these sections by name: a table's start, its entries, and its end. */
#define TABLE_PART(table, part) __section(".table." #table "." part) __used __aligned(8)

/* To be followed by `= { ... };`. The table has the name of its structure. */
#define TABLE_ENTRY(table) \
	static const struct table TABLE_PASTE(table##_, __COUNTER__) TABLE_PART(table, "1")

/* The empty asm hides from the compiler that the pointer is to an array of nothing. */
#define TABLE_EDGE(table, part)                                              \
	({                                                                   \
		static const struct table __edge[0] TABLE_PART(table, part); \
		const struct table *__at = __edge;                           \
		__asm__("" : "+r"(__at));                                    \
		__at;                                                        \
	})

#define table_for_each(entry, table)                                                             \
	for (const struct table *entry = TABLE_EDGE(table, "0"); entry < TABLE_EDGE(table, "2"); \
	     entry++)

#endif
