/* Probe events, for the files that define and list them. Context: the trace lock. */
#ifndef KERNEL_PROBES_H
#define KERNEL_PROBES_H

#include <trace/dynamic.h>

/* The definitions that start with p or r: in the kernel, and in a file. */
extern struct trace_dynamic_kind kprobe_kind, uprobe_kind;

int kprobe_events_write(struct trace_span text, struct trace_error *error);
int uprobe_events_write(struct trace_span text, struct trace_error *error);
void kprobe_profile_show(struct trace_text *text);
void uprobe_profile_show(struct trace_text *text);
void kprobe_list_show(struct trace_text *text);
void kprobe_blacklist_show(struct trace_text *text);

#endif
