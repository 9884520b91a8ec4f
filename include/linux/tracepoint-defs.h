/* Testing a tracepoint from a header, without its event's definition. */
#ifndef LINUX_TRACEPOINT_DEFS_H
#define LINUX_TRACEPOINT_DEFS_H

#include <trace/tracepoint.h>

#define DECLARE_TRACEPOINT(name) extern struct tracepoint __tracepoint_##name
#define tracepoint_enabled(name) trace_site_on(__tracepoint_##name)

#endif
