/* The nodes of the tracing directory. They adapt files to the core, which does the work. */
#ifndef DEBUGFS_TRACING_H
#define DEBUGFS_TRACING_H

#include <kernel/debugfs.h>
#include <kernel/tracing_watch.h>
#include <trace/print.h>
#include <trace/reader.h>

typedef void tracing_show(const struct debugfs_entry *entry, struct trace_text *text);
typedef int tracing_store(const struct debugfs_entry *entry, struct trace_span command,
			  struct trace_error *error);
typedef void tracing_truncate(const struct debugfs_entry *entry);
typedef void tracing_list(const struct debugfs_entry *directory, struct debugfs_visit *visit);

/* buffers.c */
tracing_show buffer_size_show, buffer_total_show, page_size_show, percent_show, cpumask_show,
	clock_show;
tracing_store buffer_size_store, page_size_store, percent_store, cpumask_store, clock_store;
tracing_list per_cpu_list;

/* events.c */
tracing_show available_events_show, set_event_show, pids_show;
tracing_store set_event_store, pids_store;
tracing_truncate set_event_truncate, pids_truncate;
tracing_list systems_list;
extern const struct debugfs_node events_files[];

/* instances.c */
tracing_list instances_list;
int tracefs_create_dir(const char *name);
int instances_rmdir(const struct debugfs_entry *child);

/* options.c */
tracing_show trace_options_show;
tracing_store trace_options_store;
tracing_list options_list;

/* readme.c */
tracing_show readme_show;

/* snapshot.c */
tracing_store snapshot_store;

/* trace_marker.c: for a file that is only written. Pins its instance, which becomes `private`. */
int tracefs_open_for_writing(struct file *file);

extern const struct file_ops trace_ops, snapshot_ops, trace_pipe_ops, trace_marker_ops;

extern const struct debugfs_node tracefs_cpu[]; /* per_cpu/cpuN */

/* Formatted text that has not been read yet, so that reads of any size give the same bytes. */
#define TRACING_LINES_BATCH (8 * KiB)

struct tracing_lines {
	struct trace_reader reader;
	size_t start, end; /* of what is left in `bytes` */
	char bytes[TRACING_LINES_BATCH + TRACE_LINE_MAX];
};

/* Replaces the text by the next records: whole lines, enough for `wanted` bytes if there are. */
bool tracing_lines_refill(struct tracing_lines *lines, size_t wanted);

/* Fills a read with text for as long as there is any. Gives the count, or -EFAULT. */
long tracing_lines_read(struct tracing_lines *lines, struct io *io);

#endif
