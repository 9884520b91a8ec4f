/* What the rest of the kernel tells the tracer. */
#ifndef KERNEL_TRACING_H
#define KERNEL_TRACING_H

/* The size that each CPU's ring starts with. */
unsigned long tracing_default_kib(void);

/* Context: the boot CPU, once the allocators, the clock and the number of CPUs are known. */
void tracing_init(void);

/* Wakes readers that have records waiting. Context: the timer interrupt. */
void tracing_tick(void);

/* A task was created or renamed. Context: any. */
void tracing_task_named(int pid, const char *comm);

/* Saves the names that were missed while record-cmd was off. Context: task. */
void tracing_name_all_tasks(void);

/* Context: task, before the child runs. */
void tracing_task_forked(int parent_pid, int child_pid, int child_tgid);

/* The task will fire no more events. Context: any. */
void tracing_task_freed(int pid);

struct trace_text;
/* What the latest rewriting of sites cost the other CPUs. Context: the trace lock. */
void tracing_show_patch_cost(struct trace_text *text);

/* Writes a line of up to 255 bytes to the top-level trace buffer. Context: any. */
void(trace_printk)(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* For a panic: stops recording; and, once the other CPUs have stopped, prints the last records. */
void tracing_stop(void);
void tracing_dump_last(void);

#endif
