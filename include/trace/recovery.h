/* The header by which a trace is found in a raw image of RAM; docs/recovery.md specifies it. */
#ifndef TRACE_RECOVERY_H
#define TRACE_RECOVERY_H

#include <trace/base.h>
TRACE_BEGIN_C

#define TRACE_RECOVERY_MAGIC "tracekern rescue"
#define TRACE_RECOVERY_VERSION 1

/* Describes the core and makes the header findable. Call it after setting trace_names. */
void trace_recovery_init(void);

/*
 * Adds what only the kernel knows, such as how its addresses translate and where its symbols are.
 * Returns false if the name is too long or the header is full.
 */
bool trace_recovery_add(const char *name, uint64_t value);

TRACE_END_C
#endif
