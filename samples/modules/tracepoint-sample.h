/* Shared by the module that defines the tracepoint and the modules that probe it. */
#ifndef TRACEPOINT_SAMPLE_H
#define TRACEPOINT_SAMPLE_H

#include <trace/tracepoint.h>

DECLARE_TRACE(sample_open, TP_PROTO(const char *path, unsigned int count), TP_ARGS(path, count));

#endif
