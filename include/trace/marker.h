/* Free text in the trace. */
#ifndef TRACE_MARKER_H
#define TRACE_MARKER_H

#include <trace/instance.h>
TRACE_BEGIN_C

/* The longest text: 4096 bytes, or what TRACE_RECORD_MAX leaves after the fields. */
#define TRACE_MARKER_MAX (TRACE_RECORD_MAX - 32 < 4096 ? TRACE_RECORD_MAX - 32 : 4096)

/*
 * Records as much of the text as one record holds, under the name of the function at `ip`. Returns
 * how much that was, or -TRACE_EBADF if it was not recorded. Context: any.
 */
long trace_marker_write(struct trace_instance *instance, uintptr_t ip, const char *bytes,
			size_t length);

TRACE_END_C
#endif
