/*
 * The owners and modes of tracefs's files: chmod, chown, and the mount's options.
 *
 * Inodes are made on demand, so a change is kept in a grant, which only a changed file has. An id
 * that a file's grant does not set is that of its instance's directory, then of the top directory,
 * then of the mount. The top events/ and all below it go straight to the mount's, as on Linux.
 *
 * Files have Linux's modes only while the top directory is open to a group or to others. Until then
 * they are their owner's alone, so a descriptor that root leaves open gives nothing away.
 *
 * Every change is copied to all inodes that exist. namespace_lock guards all but their list.
 */
#include "../../vfs/attributes.h"
#include "capture.h"
#include <kernel/hash.h>
#include <kernel/init.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/text.h>

#define BUCKET_BITS 8
#define UNSET ID_UNCHANGED
#define TOP_MODE 0700
#define FIRST_PRUNING 64

enum attribute {
	UID,
	GID,
	MODE,
	ATTRIBUTES
};

struct grant {
	struct grant *next;
	u32 values[ATTRIBUTES]; /* or UNSET */
	struct debugfs_inode file;
};

static struct grant *buckets[1 << BUCKET_BITS];
static size_t grant_count, prune_at = FIRST_PRUNING;

static const struct {
	const char *prefix;
	unsigned base;
	u32 limit, usual;
} mount_options[ATTRIBUTES] = {
	[UID] = { "uid=", 10, UNSET - 1, 0 },
	[GID] = { "gid=", 10, UNSET - 1, 0 },
	[MODE] = { "mode=", 8, S_IALLUGO, TOP_MODE },
};
static u32 mounted[ATTRIBUTES] = { [MODE] = TOP_MODE };
static bool remounted;

static DEFINE_MUTEX(inodes_lock);
static LIST_HEAD(inodes); /* inodes_lock */

/* The directory of an instance has two nodes: one for the first instance, and one for the rest. */
static bool is_instance(const struct debugfs_inode *file)
{
	return file->entry.node->children == tracefs_root;
}

static bool is_under_events(const struct debugfs_inode *file)
{
	const struct debugfs_node *node = file->entry.node;

	for (const struct debugfs_node *each = events_files; each->name; each++) {
		if (node == each)
			return true;
	}
	return file->entry.system || node->children == events_files;
}

static struct debugfs_inode instance_directory(struct trace_instance *instance, u64 serial)
{
	return (struct debugfs_inode){ .entry = { .node = debugfs_root, .instance = instance },
				       .instance_serial = serial };
}

static bool same_file(const struct debugfs_inode *a, const struct debugfs_inode *b)
{
	if (a->instance_serial != b->instance_serial || is_instance(a) || is_instance(b))
		return a->instance_serial == b->instance_serial && is_instance(a) == is_instance(b);
	return a->entry.node == b->entry.node && a->entry.index == b->entry.index &&
	       a->entry.cpu == b->entry.cpu && a->event_serial == b->event_serial &&
	       !strcmp(a->entry.system ?: "", b->entry.system ?: "");
}

static struct grant **bucket_of(const struct debugfs_inode *file)
{
	u64 hash = fnv_add(fnv_add(FNV_BASIS, file->instance_serial), file->event_serial);

	return &buckets[hash * GOLDEN_RATIO >> (64 - BUCKET_BITS)];
}

static struct grant *grant_find(const struct debugfs_inode *file)
{
	struct grant *grant = *bucket_of(file);

	while (grant && !same_file(&grant->file, file))
		grant = grant->next;
	return grant;
}

static struct grant *grant_create(const struct debugfs_inode *file)
{
	const char *system = file->entry.system;
	size_t system_size = system ? strlen(system) + 1 : 0;
	struct grant *grant = kmalloc(sizeof(*grant) + system_size);

	if (!grant)
		return NULL;
	*grant = (struct grant){ *bucket_of(file), { UNSET, UNSET, UNSET }, *file };
	if (system)
		grant->file.entry.system = memcpy(grant->file.system, system, system_size);
	*bucket_of(file) = grant;
	grant_count++;
	return grant;
}

static bool is_needed(const struct grant *grant)
{
	const char *system = grant->file.entry.system;

	return (grant->values[UID] & grant->values[GID] & grant->values[MODE]) != UNSET &&
	       debugfs_still_exists(&grant->file) && (!system || trace_first_in_system(system));
}

/* Frees the grants that set nothing, or whose files have gone. Context: the trace lock. */
static void prune(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(buckets); i++) {
		for (struct grant **link = &buckets[i], *grant; (grant = *link);) {
			if (is_needed(grant)) {
				link = &grant->next;
				continue;
			}
			*link = grant->next;
			kfree(grant);
			grant_count--;
		}
	}
	prune_at = 2 * grant_count + FIRST_PRUNING;
}

/* Context: the trace lock. */
static struct grant *grant_get(const struct debugfs_inode *file)
{
	if (grant_count >= prune_at)
		prune();
	return grant_find(file) ?: grant_create(file);
}

static u32 granted(const struct debugfs_inode *file, enum attribute attribute, u32 otherwise)
{
	const struct grant *grant = grant_find(file);

	return grant && grant->values[attribute] != UNSET ? grant->values[attribute] : otherwise;
}

static u32 of_top(enum attribute attribute)
{
	struct debugfs_inode top = instance_directory(trace_instances, trace_instances->serial);

	return granted(&top, attribute, mounted[attribute]);
}

static u32 id_of(const struct debugfs_inode *file, enum attribute id)
{
	struct debugfs_inode directory = instance_directory(NULL, file->instance_serial);

	if (file->instance_serial == trace_instances->serial && is_under_events(file))
		return granted(file, id, mounted[id]);
	return granted(file, id, granted(&directory, id, of_top(id)));
}

static unsigned usual_mode(const struct debugfs_inode *file)
{
	unsigned mode = debugfs_node_mode(file->entry.node);

	if (is_instance(file) && file->instance_serial == trace_instances->serial)
		return mounted[MODE];
	if (!(of_top(MODE) & 0077))
		return mode & S_IALLUGO;
	if (S_ISDIR(mode))
		return is_under_events(file) ? 0755 : 0750;
	if (mode & 0400)
		return (mode & S_IALLUGO) | 0040;
	return file->entry.node->ops == &free_buffer_ops ? 0200 : 0220;
}

static void update(struct inode *inode)
{
	const struct debugfs_inode *file = inode->private;

	inode->i_uid.val = id_of(file, UID);
	inode->i_gid.val = id_of(file, GID);
	inode->i_mode = (inode->i_mode & S_IFMT) | granted(file, MODE, usual_mode(file));
}

static void update_all(void)
{
	struct debugfs_inode *file;

	mutex_lock(&inodes_lock);
	list_for_each_entry(file, &inodes, link)
		update(file->inode);
	mutex_unlock(&inodes_lock);
}

static void inode_made(struct inode *inode)
{
	struct debugfs_inode *file = inode->private;

	if (grant_count || remounted)
		update(inode);
	file->inode = inode;
	mutex_lock(&inodes_lock);
	list_add_tail(&file->link, &inodes);
	mutex_unlock(&inodes_lock);
}

static void inode_released(struct inode *inode)
{
	struct debugfs_inode *file = inode->private;

	mutex_lock(&inodes_lock);
	list_del(&file->link);
	mutex_unlock(&inodes_lock);
}

/* A new instance, which is the last, gets the ids that were given to instances/. */
static int instance_made(struct inode *instances)
{
	u32 uid = granted(instances->private, UID, UNSET);
	u32 gid = granted(instances->private, GID, UNSET);
	struct trace_instance *instance = trace_instances;
	struct debugfs_inode directory;
	struct grant *grant;

	if (uid == UNSET && gid == UNSET)
		return 0;
	while (instance->next)
		instance = instance->next;
	directory = instance_directory(instance, instance->serial);
	grant = grant_get(&directory);
	if (!grant) {
		trace_instance_destroy(instance);
		return -ENOMEM;
	}
	grant->values[UID] = uid;
	grant->values[GID] = gid;
	return 0;
}

static void keep(struct grant *grant, const struct inode *inode, const struct change *change)
{
	if (change->kind == CHANGE_MODE)
		grant->values[MODE] = inode->i_mode & S_IALLUGO;
	if (change->kind == CHANGE_OWNER && change->uid != ID_UNCHANGED)
		grant->values[UID] = change->uid;
	if (change->kind == CHANGE_OWNER && change->gid != ID_UNCHANGED)
		grant->values[GID] = change->gid;
}

static int change_inode(struct inode *inode, const struct change *change)
{
	struct grant *grant;
	int err;

	if (change->kind == CHANGE_TIMES || !is_owner(inode))
		return -EPERM;
	err = debugfs_lock(inode);
	if (err)
		return err;
	grant = grant_get(inode->private);
	trace_port_unlock();
	err = grant ? change->apply(inode, change) : -ENOMEM;
	if (!err) {
		keep(grant, inode, change);
		update_all();
	}
	return err;
}

static int parse_option(struct trace_span option, u32 *values)
{
	struct trace_error error = { 0 };
	uint64_t value;

	for (int i = 0; i < ATTRIBUTES; i++) {
		if (!trace_take(&option, mount_options[i].prefix))
			continue;
		if (trace_parse_number(option, mount_options[i].base, &value, &error) ||
		    value > mount_options[i].limit)
			return -EINVAL;
		values[i] = (u32)value;
		return 0;
	}
	return trace_span_empty(option) ? 0 : -EINVAL;
}

/* An id undoes every file's change of that id. A mode is only the top directory's. */
static void forget_changes(struct grant *grant, const u32 *values)
{
	bool top =
		is_instance(&grant->file) && grant->file.instance_serial == trace_instances->serial;

	for (int i = 0; i < ATTRIBUTES; i++) {
		if (values[i] != UNSET && (i != MODE || top))
			grant->values[i] = UNSET;
	}
}

static int set_options(const char *options)
{
	u32 values[ATTRIBUTES] = { UNSET, UNSET, UNSET };

	for (struct trace_span rest = trace_span_of(options); !trace_span_empty(rest);) {
		if (parse_option(trace_take_item(&rest, ','), values))
			return -EINVAL;
	}
	for (int i = 0; i < ATTRIBUTES; i++)
		mounted[i] = values[i] == UNSET ? mounted[i] : values[i];
	remounted = true;
	for (size_t i = 0; i < ARRAY_SIZE(buckets); i++) {
		trace_for_each(grant, buckets[i])
			forget_changes(grant, values);
	}
	trace_port_lock();
	prune();
	trace_port_unlock();
	update_all();
	return 0;
}

static void show_options(struct text *text)
{
	for (int i = 0; i < ATTRIBUTES; i++) {
		if (mounted[i] != mount_options[i].usual)
			text_printf(text, i == MODE ? ",%s%o" : ",%s%u", mount_options[i].prefix,
				    mounted[i]);
	}
}

static int owners_init(void)
{
	static const struct tracefs_owners owners = { inode_made, instance_made, inode_released };

	tracefs_owners = &owners;
	tracefs.change = change_inode;
	tracefs.set_options = set_options;
	tracefs.show_options = show_options;
	return 0;
}
initcall(owners_init);

TABLE_ENTRY(tracefs_help) = {
	"\nRoot lets others in with chmod and chown, or with:\n"
	"  mount -o remount,[uid=<uid>],[gid=<gid>],[mode=<mode>] /sys/kernel/tracing\n",
	NULL
};
