/*
 * debugfs and tracefs: trees that are described by tables.
 *
 * A node says what a file or directory is. An entry is a node at one place in the tree, such as the
 * `enable` of one event in one instance. Entries are made as paths are walked, and are not stored.
 */
#ifndef KERNEL_DEBUGFS_H
#define KERNEL_DEBUGFS_H

#include <kernel/file.h>
#include <kernel/table.h>
#include <trace/instance.h>

#define DEBUGFS_COMMAND_MAX (64 * KiB)

struct debugfs_node;
struct debugfs_visit;

/*
 * A child starts as a copy of its directory. An inode may outlive the instance or event that its
 * entry points to, so the pointers may be followed only after debugfs_lock().
 */
struct debugfs_entry {
	const struct debugfs_node *node;
	struct trace_instance *instance;
	struct trace_event *event;
	const char *system; /* in events/SYSTEM and below */
	int cpu;	    /* or TRACE_ALL_CPUS */
	int index;	    /* which of several files that share their functions */
};

/* The functions run under the trace lock. A node's mode follows from which of them it has. */
struct debugfs_node {
	const char *name; /* NULL ends a table, or leaves the name to `list` */
	int index;

	/* A control file. One write is one command; its `error` goes to the error log. */
	void (*show)(const struct debugfs_entry *entry, struct trace_text *text);
	int (*store)(const struct debugfs_entry *entry, struct trace_span command,
		     struct trace_error *error);
	int (*try_show)(const struct debugfs_entry *entry, struct trace_text *text); /* may fail */
	void (*truncate)(const struct debugfs_entry *entry); /* on opening with O_TRUNC */
	int (*try_truncate)(const struct debugfs_entry *entry, struct trace_error *error);

	/* Any other file. It may have a `store` too, for debugfs_control_write(). */
	const struct file_ops *ops;

	/* A directory: a table of children, those that `list` offers, or both. */
	const struct debugfs_node *children;
	void (*list)(const struct debugfs_entry *directory, struct debugfs_visit *visit);

	int (*mkdir)(const char *name);
	int (*rmdir)(const struct debugfs_entry *child);

	/* Optional: whether the node is there at this place. */
	bool (*exists)(const struct debugfs_entry *entry);
};

/* What an inode holds: its entry, and enough to tell if its event or instance has been removed. */
struct debugfs_inode {
	struct debugfs_entry entry;
	u64 instance_serial, event_serial;
	u16 event_id;
	struct inode *inode; /* these two are for tracefs_owners */
	struct list_head link;
	char system[];
};

/* Context: the trace lock. */
bool debugfs_still_exists(const struct debugfs_inode *stored);

/* Only root has rights, at every level, so a directory that root left open gives nothing away. */
unsigned debugfs_node_mode(const struct debugfs_node *node);

/* A layer may set this at start-up, to give tracefs's inodes other owners and modes. */
extern const struct tracefs_owners {
	void (*inode_made)(struct inode *inode);       /* namespace_lock */
	int (*instance_made)(struct inode *instances); /* and the trace lock; failing undoes it */
	void (*inode_released)(struct inode *inode);
} * tracefs_owners;

extern struct filesystem tracefs;

/* A further entry of a directory, which is known by its table of children. */
struct added_debugfs_node {
	const struct debugfs_node *directory;
	struct debugfs_node node;
};

#define DEBUGFS_ADD(directory, ...) TABLE_ENTRY(added_debugfs_node) = { directory, { __VA_ARGS__ } }

/* /sys/kernel/debug; the top of each instance; events/SYSTEM; events/SYSTEM/EVENT. */
extern const struct debugfs_node debugfs_root[], tracefs_root[], tracefs_system[], tracefs_event[];

/* For `exists`: at the top of the first instance; in a system, or an event, that can be enabled. */
bool tracefs_is_top(const struct debugfs_entry *entry);
bool tracefs_can_be_enabled(const struct debugfs_entry *entry);

/* More for the end of `README`. Tools search it for features, so it lists only what works. */
struct tracefs_help {
	const char *text, *more; /* which may be NULL */
};

/* For `list`. Returns false once the visit needs no more. */
bool debugfs_offer(struct debugfs_visit *visit, const char *name,
		   const struct debugfs_entry *child);

/* Offers PREFIX0, PREFIX1 and so on: one for each CPU. */
void debugfs_offer_cpus(const struct debugfs_entry *directory, struct debugfs_visit *visit,
			const char *prefix, const struct debugfs_node *node);

/* The one name that the visit looks for, or NULL if it lists them all. */
const char *debugfs_sought(const struct debugfs_visit *visit);

/* Instead, for children that come and go: each keeps its key for life, and the keys rise. */
bool debugfs_offer_at(struct debugfs_visit *visit, u64 key, const char *name,
		      const struct debugfs_entry *child);

static inline struct trace_binding *debugfs_binding_of(const struct debugfs_entry *entry)
{
	return trace_binding_of(entry->instance, entry->event);
}

static inline const struct debugfs_entry *debugfs_entry_of(const struct file *file)
{
	return file->f_inode->private;
}

/* Takes the trace lock, unless what the inode stands for has been removed: then gives -ENODEV. */
int debugfs_lock(const struct inode *inode);

/* The same for opening a file, whose instance then stays until debugfs_unpin(), under the lock. */
int debugfs_lock_and_pin(const struct file *file);
void debugfs_unpin(const struct file *file);

void debugfs_control_release(struct file *file);
long debugfs_control_read(struct file *file, struct io *io, s64 *pos);
long debugfs_control_write(struct file *file, struct io *io, s64 *pos);

/* Logs why a write to the file was refused, and returns `err`. Takes the trace lock. */
long debugfs_refuse(const struct file *file, int err, struct trace_span command,
		    struct trace_error *error);

/* A layer may set this at start-up, to rewrite or refuse a command before it is parsed. */
extern int (*debugfs_tidy)(char *text, size_t size, struct trace_error *error);

extern const struct file_ops debugfs_control_ops;

#endif
