/* The inodes of debugfs and tracefs, made from the tables on demand. */
#include <kernel/debugfs.h>
#include <kernel/init.h>
#include <kernel/slab.h>
#include <kernel/string.h>

/* One pass over a directory: either a listing or a search for one name. */
struct debugfs_visit {
	struct dir_cursor *cursor;
	const char *name;
	struct debugfs_entry found;
	u64 next_key;
	bool done;
};

static const struct inode_ops entry_ops;
const struct tracefs_owners *tracefs_owners;

/* Tools check that debugfs's tracing/ is a tracefs, as it is on Linux by being mounted there. */
static struct super_block embedded_tracefs = { .type = &tracefs };

unsigned debugfs_node_mode(const struct debugfs_node *node)
{
	bool readable = node->ops ? node->ops->read != NULL : node->show || node->try_show;
	bool writable = node->ops ? node->ops->write != NULL : node->store != NULL;

	if (node->children || node->list)
		return S_IFDIR | 0700;
	return S_IFREG | (readable ? 0400 : 0) | (writable ? 0200 : 0);
}

const char *debugfs_sought(const struct debugfs_visit *visit)
{
	return visit->name;
}

bool debugfs_offer_at(struct debugfs_visit *visit, u64 key, const char *name,
		      const struct debugfs_entry *child)
{
	if (!visit->name) {
		visit->done =
			!dir_emit_at(visit->cursor, key, name, debugfs_node_mode(child->node), 0);
	} else if (name == visit->name || !strcmp(name, visit->name)) {
		visit->found = *child;
		visit->done = true;
	}
	return !visit->done;
}

bool debugfs_offer(struct debugfs_visit *visit, const char *name, const struct debugfs_entry *child)
{
	return debugfs_offer_at(visit, visit->next_key++, name, child);
}

void debugfs_offer_cpus(const struct debugfs_entry *directory, struct debugfs_visit *visit,
			const char *prefix, const struct debugfs_node *node)
{
	struct debugfs_entry child = *directory;
	char name[32];

	child.node = node;
	for (child.cpu = 0; !visit->done && child.cpu < (int)trace_port_cpu_count(); child.cpu++) {
		snprintf(name, sizeof(name), "%s%d", prefix, child.cpu);
		debugfs_offer(visit, name, &child);
	}
}

/* Returns whether the visit goes on. */
static bool visit_node(const struct debugfs_entry *directory, const struct debugfs_node *node,
		       struct debugfs_visit *visit)
{
	struct debugfs_entry child = *directory;

	child.node = node;
	child.index = node->index;
	return (node->exists && !node->exists(&child)) || debugfs_offer(visit, node->name, &child);
}

/* A search passes over most nodes by their first letter. */
static bool may_want(const struct debugfs_visit *visit, const struct debugfs_node *node)
{
	return !visit->name || *visit->name == *node->name;
}

static void visit_directory(const struct debugfs_entry *directory, struct debugfs_visit *visit)
{
	const struct debugfs_node *children = directory->node->children;
	const struct added_debugfs_node *added = TABLE_EDGE(added_debugfs_node, "0");
	const struct added_debugfs_node *end = TABLE_EDGE(added_debugfs_node, "2");

	for (const struct debugfs_node *node = children; node && node->name; node++) {
		if (may_want(visit, node) && !visit_node(directory, node, visit))
			return;
	}
#pragma GCC unroll 8
	for (ptrdiff_t i = 0; i < end - added; i++) {
		if (added[i].directory == children && may_want(visit, &added[i].node) &&
		    !visit_node(directory, &added[i].node, visit))
			return;
	}
	if (directory->node->list)
		directory->node->list(directory, visit);
}

bool debugfs_still_exists(const struct debugfs_inode *stored)
{
	const struct trace_event *event = trace_event_by_id(stored->event_id);

	if (stored->entry.event && (event->serial != stored->event_serial || event->hidden))
		return false;
	trace_for_each(instance, trace_instances) {
		if (instance->serial == stored->instance_serial)
			return true;
	}
	return false;
}

int debugfs_lock(const struct inode *inode)
{
	trace_port_lock();
	if (debugfs_still_exists(inode->private))
		return 0;
	trace_port_unlock();
	return -ENODEV;
}

int debugfs_lock_and_pin(const struct file *file)
{
	int err = debugfs_lock(file->f_inode);

	if (!err)
		debugfs_entry_of(file)->instance->users++;
	return err;
}

void debugfs_unpin(const struct file *file)
{
	debugfs_entry_of(file)->instance->users--;
}

/* Context: the trace lock, or an entry that cannot be removed. */
static struct debugfs_inode *store_entry(const struct debugfs_entry *entry)
{
	size_t system_size = entry->system ? strlen(entry->system) + 1 : 0;
	struct debugfs_inode *stored = kmalloc(sizeof(*stored) + system_size);

	if (!stored)
		return NULL;
	*stored = (struct debugfs_inode){
		.entry = *entry,
		.instance_serial = entry->instance->serial,
		.event_serial = entry->event ? entry->event->serial : 0,
		.event_id = entry->event ? entry->event->id : 0,
	};
	if (entry->system)
		stored->entry.system = memcpy(stored->system, entry->system, system_size);
	return stored;
}

static int make_inode(struct super_block *sb, const struct debugfs_entry *entry,
		      struct inode **made)
{
	const struct debugfs_node *node = entry->node;
	struct debugfs_inode *stored = store_entry(entry);

	if (!stored)
		return -ENOMEM;
	if (node->children == tracefs_root && sb->type != &tracefs)
		sb = &embedded_tracefs;
	*made = inode_create(sb, debugfs_node_mode(node), &entry_ops,
			     node->ops ? node->ops : &debugfs_control_ops);
	if (!*made) {
		kfree(stored);
		return -ENOMEM;
	}
	(*made)->private = stored;
	if (tracefs_owners && sb->type == &tracefs)
		tracefs_owners->inode_made(*made);
	return 0;
}

static int entry_lookup(struct inode *dir, const char *name, struct inode **found)
{
	struct debugfs_visit visit = { .name = name };
	int err;

	if (debugfs_lock(dir))
		return -ENOENT;
	visit_directory(dir->private, &visit);
	err = visit.done ? make_inode(dir->i_sb, &visit.found, found) : -ENOENT;
	trace_port_unlock();
	return err;
}

static int entry_readdir(struct inode *dir, struct dir_cursor *cursor)
{
	struct debugfs_visit visit = { .cursor = cursor };

	if (debugfs_lock(dir))
		return -ENOENT;
	visit_directory(dir->private, &visit);
	trace_port_unlock();
	return 0;
}

static int entry_mkdir(struct inode *dir, const char *name, unsigned mode __maybe_unused)
{
	const struct debugfs_entry *entry = dir->private;
	int err = entry->node->mkdir ? debugfs_lock(dir) : -EPERM;

	if (err)
		return err;
	err = entry->node->mkdir(name);
	if (!err && tracefs_owners)
		err = tracefs_owners->instance_made(dir);
	trace_port_unlock();
	return err;
}

static int entry_rmdir(struct inode *dir, const char *name __maybe_unused, struct inode *victim)
{
	const struct debugfs_entry *entry = dir->private;
	int err = entry->node->rmdir ? debugfs_lock(victim) : -EPERM;

	if (err)
		return err;
	err = entry->node->rmdir(victim->private);
	trace_port_unlock();
	return err;
}

static void entry_release(struct inode *inode)
{
	if (tracefs_owners && inode->i_sb->type == &tracefs)
		tracefs_owners->inode_released(inode);
	kfree(inode->private);
}

static const struct inode_ops entry_ops = {
	.lookup = entry_lookup,
	.readdir = entry_readdir,
	.mkdir = entry_mkdir,
	.rmdir = entry_rmdir,
	.release = entry_release,
};

const struct debugfs_node debugfs_root[] = {
	{ "tracing", .children = tracefs_root },
	{ 0 },
};

static int fill_with(struct super_block *sb, const struct debugfs_node *node)
{
	struct debugfs_entry root = { .node = node,
				      .instance = trace_instances,
				      .cpu = TRACE_ALL_CPUS };

	return make_inode(sb, &root, &sb->root);
}

static int fill_debugfs(struct super_block *sb)
{
	static const struct debugfs_node root = { .children = debugfs_root };

	embedded_tracefs.s_dev = sb->s_dev;
	return fill_with(sb, &root);
}

static int fill_tracefs(struct super_block *sb)
{
	return fill_with(sb, &debugfs_root[0]);
}

static struct filesystem debugfs = {
	.name = "debugfs",
	.magic = DEBUGFS_MAGIC,
	.single = true,
	.fill = fill_debugfs,
};

struct filesystem tracefs = {
	.name = "tracefs",
	.magic = TRACEFS_MAGIC,
	.single = true,
	.fill = fill_tracefs,
};

static int debugfs_init(void)
{
	filesystem_register(&debugfs);
	filesystem_register(&tracefs);
	return 0;
}
initcall(debugfs_init);
