/* What BPF programs print. */
#ifndef TRACE_EVENTS_BPF_TRACE_H
#define TRACE_EVENTS_BPF_TRACE_H

#include <trace/tracepoint.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM bpf_trace

/* clang-format off */

TRACE_EVENT(bpf_trace_printk,
	TP_PROTO(const char *bpf_string),
	TP_ARGS(bpf_string),
	TP_STRUCT__entry(
		__string(bpf_string, bpf_string)
	),
	TP_fast_assign(
		__assign_str(bpf_string);
	),
	TP_printk("%s", __get_str(bpf_string))
);

/* clang-format on */

#endif
