/*
 * The helpers that live outside the table's file. Compiled programs call them by the C convention,
 * with arguments that the verifier has checked against prototypes.c. Context: probe.
 */
#ifndef KERNEL_BPF_HELPERS_H
#define KERNEL_BPF_HELPERS_H

#include "map.h"
#include <kernel/perf.h>

struct pt_regs;

/* Reads a string and gives its length with the terminator. On failure the buffer is all zeros. */
long bpf_probe_read_user_str(char *buffer, u64 size, u64 address);
long bpf_probe_read_kernel_str(char *buffer, u64 size, u64 address);
long bpf_probe_read_str(char *buffer, u64 size, u64 address);

long bpf_send_signal(u64 signal);
long bpf_send_signal_thread(u64 signal);
long bpf_current_task_under_cgroup(const struct bpf_map_shape *shape, u64 index);

long bpf_snprintf(char *buffer, u64 size, const char *format, const u64 *values, u64 values_size);
long bpf_trace_printk(const char *format, u64 size, u64 first, u64 second, u64 third);
long bpf_trace_vprintk(const char *format, u64 size, const u64 *values, u64 values_size);

/* If the program prints, enables the event that shows it. Context: task; may sleep. */
int bpf_printk_prepare(const struct bpf_code *code);

long bpf_loop(u32 count, bpf_helper_function *callback, u64 word, u64 flags);
long bpf_for_each_map_elem(u64 shape, bpf_helper_function *callback, u64 word, u64 flags);

long bpf_ringbuf_output(struct bpf_map_shape *shape, const void *data, u64 size, u64 flags);
void *bpf_ringbuf_reserve(struct bpf_map_shape *shape, u64 size, u64 flags);
void bpf_ringbuf_submit(void *data, u64 flags);
void bpf_ringbuf_discard(void *data, u64 flags);
u64 bpf_ringbuf_query(struct bpf_map_shape *shape, u64 what);

/* In these, `regs` is where the event happened, or NULL for the caller of the tracepoint. */
long bpf_perf_event_output(const struct pt_regs *regs, struct bpf_map_shape *shape, u64 flags,
			   const void *data, u64 size);
long bpf_get_stackid(const struct pt_regs *regs, struct bpf_map_shape *shape, u64 flags);
long bpf_get_stack(const struct pt_regs *regs, void *buffer, u64 size, u64 flags);

#endif
