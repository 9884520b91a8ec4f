/*
 * debugfs and tracefs: trees that are described by tables.
 *
 * A node says what a file or directory is. An entry is a node at one place in the tree, such as the
 * `enable` of one event in one instance. Entries are made as paths are walked, and are not stored.
 */
#ifndef DEBUGFS_H
#define DEBUGFS_H

#include <kernel/file.h>
#include <trace/instance.h>

struct debugfs_node;
struct debugfs_visit;

/* A child starts as a copy of its directory. */
struct debugfs_entry {
	const struct debugfs_node *node;
	struct trace_instance *instance;
	struct trace_event *event; /* in a system's directory, its first */
	int cpu;		   /* or TRACE_ALL_CPUS */
	int index;		   /* which of several files that share their functions */
};

/* The functions run under the trace lock. A node's mode follows from which of them it has. */
struct debugfs_node {
	const char *name; /* NULL ends a table, or leaves the name to `list` */
	int index;

	/* A control file. One write is one command; its `error` goes to the error log. */
	void (*show)(const struct debugfs_entry *entry, struct trace_text *text);
	int (*store)(const struct debugfs_entry *entry, struct trace_span command,
		     struct trace_error *error);
	void (*truncate)(const struct debugfs_entry *entry); /* on opening with O_TRUNC */

	/* Any other file. */
	const struct file_ops *ops;

	/* A directory: a table of children, those that `list` offers, or both. */
	const struct debugfs_node *children;
	void (*list)(const struct debugfs_entry *directory, struct debugfs_visit *visit);

	/* Optional: whether the node is there at this place. */
	bool (*exists)(const struct debugfs_entry *entry);
};

/* For `list`. Returns false once the visit needs no more. */
bool debugfs_offer(struct debugfs_visit *visit, const char *name,
		   const struct debugfs_entry *child);

static inline const struct debugfs_entry *debugfs_entry_of(const struct file *file)
{
	return file->inode->private;
}

/* Logs why a write to the file was refused, and returns `err`. Takes the trace lock. */
long debugfs_refuse(const struct file *file, int err, struct trace_span command,
		    struct trace_error *error);

extern const struct file_ops debugfs_control_ops;
extern const struct debugfs_node debugfs_crash_node, tracing_root_node;

#endif
