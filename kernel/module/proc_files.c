/*
 * The files that proc_create() adds to the top of /proc.
 *
 * A file runs on a copy of its creator's operations, in which open and release are wrapped to hold
 * the module. The copy lasts as long as any inode, so the VFS never reads a module's memory.
 * `owner` may be followed while the entry is listed, or while a file of it is open.
 */
#include <kernel/module.h>
#include <kernel/node.h>
#include <kernel/proc.h>
#include <kernel/refs.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/task.h>
#include <linux/proc_fs.h>

#define DEFAULT_MODE 0444

/* Immutable, unless marked. */
struct entry {
	struct entry *next; /* entries_lock */
	bool listed;	    /* entries_lock */
	unsigned refs;	    /* atomic: the list, and inodes */
	u64 key;	    /* in the directory */
	unsigned mode;
	struct module *owner;
	struct file_ops ops;
	int (*open)(struct file *file);
	void (*release)(struct file *file);
	struct proc_dir_entry details;
	char name[];
};

static DEFINE_MUTEX(entries_lock);
static struct entry *entries;				/* entries_lock; the oldest first */
static u64 last_key = NODE_FIRST_DYNAMIC_KEY + PID_MAX; /* entries_lock; after the processes' */

static void entry_put(struct entry *entry)
{
	if (refs_put(&entry->refs))
		kfree(entry);
}

/* The link to the entry, or the list's last if there is none. Context: entries_lock. */
static struct entry **link_to(const char *name)
{
	struct entry **link = &entries;

	while (*link && strcmp((*link)->name, name) != 0)
		link = &(*link)->next;
	return link;
}

static void unlist(struct entry **link)
{
	struct entry *entry = *link;

	*link = entry->next;
	entry->listed = false;
	entry_put(entry);
}

/* A module whose init fails is freed whatever its reference count, so it must be live already. */
static bool hold_owner(const struct entry *entry)
{
	bool held;

	mutex_lock(&entries_lock);
	held = entry->listed && (!entry->owner || READ_ONCE(entry->owner->state) == MODULE_LIVE) &&
	       try_module_get(entry->owner);
	mutex_unlock(&entries_lock);
	return held;
}

static int entry_open(struct file *file)
{
	const struct entry *entry = file->f_inode->private;
	int err;

	if (!hold_owner(entry))
		return -ENOENT;
	err = entry->open ? entry->open(file) : 0;
	if (err)
		module_put(entry->owner);
	return err;
}

static void entry_release(struct file *file)
{
	const struct entry *entry = file->f_inode->private;

	if (entry->release)
		entry->release(file);
	module_put(entry->owner);
}

static void entry_inode_release(struct inode *inode)
{
	entry_put(inode->private);
}

static int instantiate(const struct inode *dir, struct entry *entry, struct inode **found)
{
	static const struct inode_ops ops = { .release = entry_inode_release };

	*found = inode_create(dir->i_sb, entry->mode, &ops, &entry->ops);
	if (!*found)
		return -ENOMEM;
	refs_get(&entry->refs);
	(*found)->private = entry;
	return 0;
}

static int entries_lookup(struct inode *dir, const char *name, struct inode **found)
{
	struct entry *entry;
	int err;

	mutex_lock(&entries_lock);
	entry = *link_to(name);
	err = entry ? instantiate(dir, entry, found) : -ENOENT;
	mutex_unlock(&entries_lock);
	return err;
}

static int entries_readdir(struct inode *dir __maybe_unused, struct dir_cursor *cursor)
{
	const struct entry *entry;

	mutex_lock(&entries_lock);
	entry = entries;
	while (entry && dir_emit_at(cursor, entry->key, entry->name, entry->mode, 0))
		entry = entry->next;
	mutex_unlock(&entries_lock);
	return 0;
}

NODE_ADD(proc_root, .lookup = entries_lookup, .readdir = entries_readdir);

/* Numbers belong to the processes. */
static bool is_valid_name(const char *name)
{
	return name[strspn(name, "0123456789")] && strlen(name) <= NAME_MAX && !strchr(name, '/') &&
	       strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

/* A table on the stack or the heap belongs to the module whose code it names. */
static struct module *owner_of(const struct file_ops *ops, const struct proc_dir_entry *details)
{
	const void *addresses[] = { ops,
				    ops->open,
				    ops->release,
				    ops->read,
				    ops->write,
				    ops->llseek,
				    ops->poll,
				    ops->ioctl,
				    ops->mmap,
				    details->show,
				    details->ops.proc_open,
				    details->ops.proc_read,
				    details->ops.proc_write,
				    details->ops.proc_release };
	struct module *owner = NULL;

	for (size_t i = 0; !owner && i < ARRAY_SIZE(addresses); i++)
		owner = module_containing(addresses[i]);
	return owner;
}

struct proc_dir_entry *proc_add(unsigned mode, const struct file_ops *ops,
				const struct proc_dir_entry *details)
{
	const char *name = details->name;
	size_t name_size = strlen(name) + 1;
	struct entry *entry, **link;

	if (!is_valid_name(name))
		return ERR_PTR(-EINVAL);
	if (node_find(proc_root, name))
		return ERR_PTR(-EEXIST);
	entry = kmalloc(sizeof(*entry) + name_size);
	if (!entry)
		return ERR_PTR(-ENOMEM);
	*entry = (struct entry){
		.listed = true,
		.refs = 1,
		.mode = S_IFREG | (mode & S_IRWXUGO ? mode & S_IRWXUGO : DEFAULT_MODE),
		.owner = owner_of(ops, details),
		.ops = *ops,
		.open = ops->open,
		.release = ops->release,
		.details = *details,
	};
	entry->details.name = entry->name;
	entry->ops.open = entry_open;
	entry->ops.release = entry_release;
	memcpy(entry->name, name, name_size);

	mutex_lock(&entries_lock);
	link = link_to(name);
	if (*link) {
		mutex_unlock(&entries_lock);
		kfree(entry);
		return ERR_PTR(-EEXIST);
	}
	entry->key = ++last_key;
	*link = entry;
	mutex_unlock(&entries_lock);
	return &entry->details;
}

int proc_create(const char *name, unsigned mode, const struct file_ops *ops)
{
	struct proc_dir_entry *added =
		proc_add(mode, ops, &(struct proc_dir_entry){ .name = name });

	return IS_ERR(added) ? (int)PTR_ERR(added) : 0;
}

const struct proc_dir_entry *proc_entry_of(const struct inode *inode)
{
	return &((const struct entry *)inode->private)->details;
}

void proc_remove(const char *name)
{
	struct entry **link;

	mutex_lock(&entries_lock);
	link = link_to(name);
	if (*link)
		unlist(link);
	mutex_unlock(&entries_lock);
}

void proc_remove_left_by(const struct module *module)
{
	mutex_lock(&entries_lock);
	for (struct entry **link = &entries; *link;) {
		if ((*link)->owner == module) {
			pr_warn("%s: left /proc/%s behind; removed\n", module->name, (*link)->name);
			unlist(link);
		} else {
			link = &(*link)->next;
		}
	}
	mutex_unlock(&entries_lock);
}
