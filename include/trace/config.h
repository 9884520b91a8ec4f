/*
 * What a port may choose, in <trace_port_inline.h> or on the compiler's command line, and the same
 * in every file. The defaults suit a large kernel. The porting guide says what each costs.
 */
#ifndef TRACE_CONFIG_H
#define TRACE_CONFIG_H

#include <trace/base.h>

/* With 0, leave out the folders filter/, trigger/, and hist/ with synth/. */
#ifndef TRACE_WITH_FILTERS
#define TRACE_WITH_FILTERS 1
#endif
#ifndef TRACE_WITH_TRIGGERS
#define TRACE_WITH_TRIGGERS TRACE_WITH_FILTERS
#endif
#ifndef TRACE_WITH_HISTOGRAMS
#define TRACE_WITH_HISTOGRAMS TRACE_WITH_TRIGGERS
#endif

/* With 1, add function/, and the hooks of <trace/function_port.h>. */
#ifndef TRACE_WITH_FUNCTIONS
#define TRACE_WITH_FUNCTIONS 0
#endif

/* With 1, a pointer that a record holds is followed only through trace_port_read_string(). */
#ifndef TRACE_WITH_READ_STRING
#define TRACE_WITH_READ_STRING TRACE_WITH_FILTERS
#endif

/* With 1, TRACE_ENTRANCE functions are in `__trace_entrances`, which the port links as code. */
#ifndef TRACE_WITH_ENTRANCES
#define TRACE_WITH_ENTRANCES 0
#endif

/* With 1, a site calls its probe itself. That suits a port whose probe_enter hook is inline. */
#ifndef TRACE_WITH_INLINE_FIRING
#define TRACE_WITH_INLINE_FIRING 0
#endif

/* The most that trace_port_cpu_count() may be. */
#ifndef TRACE_CPU_LIMIT
#define TRACE_CPU_LIMIT 64
#endif

/* Ids are below this. 0 is never one, and the core takes two for its own events. */
#ifndef TRACE_EVENT_LIMIT
#define TRACE_EVENT_LIMIT 32768
#endif

/* A larger record is dropped. The default holds a 4 KiB string and the fields around it. */
#ifndef TRACE_RECORD_MAX
#define TRACE_RECORD_MAX 4224
#endif

/* A __string is cut here, so that its record fits both a page and TRACE_RECORD_MAX. */
#ifndef TRACE_STRING_MAX
#define TRACE_STRING_MAX (TRACE_RECORD_MAX >= 4096 ? 3840 : TRACE_RECORD_MAX / 2)
#endif

/*
 * Each CPU's scratch buffer, for slow-path records that are too large for a probe's stack. The
 * default holds the largest from a task, an interrupt and an NMI at once, and what they fire.
 * Filters copy strings there, and histograms work there, however small the records are.
 */
#ifndef TRACE_ASIDE_SIZE
#define TRACE_ASIDE_SIZE (TRACE_RECORD_MAX > 1024 ? 4 * TRACE_RECORD_MAX : 4096)
#endif

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "pages have the little-endian layout");
_Static_assert(TRACE_WITH_FILTERS || !TRACE_WITH_TRIGGERS, "triggers need filters");
_Static_assert(TRACE_WITH_TRIGGERS || !TRACE_WITH_HISTOGRAMS, "histograms need triggers");
_Static_assert(TRACE_CPU_LIMIT >= 1 && TRACE_CPU_LIMIT <= 64, "a set of CPUs is one word");
_Static_assert(TRACE_EVENT_LIMIT >= 3 && TRACE_EVENT_LIMIT <= 65535, "an id has 16 bits");
_Static_assert(TRACE_RECORD_MAX >= 128 && TRACE_RECORD_MAX <= 65535,
	       "a record's limit lies between the longest short record and a 16-bit offset");
_Static_assert(TRACE_STRING_MAX < TRACE_RECORD_MAX, "a string lies within its record");
_Static_assert(TRACE_RECORD_MAX % 8 == 0, "records are copied to whole words");
_Static_assert(!TRACE_WITH_FILTERS || TRACE_ASIDE_SIZE >= 4096, "filters need room to work in");
_Static_assert(TRACE_ASIDE_SIZE % 8 == 0, "records are built in whole words");

#endif
