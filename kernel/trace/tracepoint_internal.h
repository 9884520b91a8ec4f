/* What the coming and going of an image means for tracepoints. */
#ifndef TRACE_TRACEPOINT_INTERNAL_H
#define TRACE_TRACEPOINT_INTERNAL_H

#include <trace/probe.h>

/* Makes the next tracepoint_apply() look at the modules' sites. */
void trace_sites_added(void);

/* A tracepoint comes or goes; tracepoint_apply() must follow. */
void trace_registrations_attach(struct tracepoint *tracepoint);
void trace_registrations_detach(const struct tracepoint *tracepoint);

#endif
