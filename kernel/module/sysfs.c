/*
 * /sys/module. An inode holds only its module's serial, in `index`, so it keeps no module loaded.
 * Each use finds the module again, and touches it only under module_list_lock.
 */
#include "parameters.h"
#include <kernel/node.h>

#include <kernel/slab.h>
#include <kernel/string.h>

#define MAX_WRITE_SIZE (4 * KiB)

/* Takes module_list_lock, unless it gives NULL because the module has gone. */
static struct loaded_module *lock_module(const struct inode *inode)
{
	mutex_lock(&module_list_lock);
	for (struct loaded_module *module = modules; module; module = module->next) {
		if (module->serial == inode->index)
			return module;
	}
	mutex_unlock(&module_list_lock);
	return NULL;
}

static int coresize_show(struct file *file, struct text *text)
{
	const struct loaded_module *module = lock_module(file->f_inode);

	if (!module)
		return -ENODEV;
	text_printf(text, "%zu\n", module->size);
	mutex_unlock(&module_list_lock);
	return 0;
}

static int initstate_show(struct file *file, struct text *text)
{
	static const char *const names[] = {
		[MODULE_LOADING] = "coming",
		[MODULE_LIVE] = "live",
		[MODULE_UNLOADING] = "going",
	};
	const struct loaded_module *module = lock_module(file->f_inode);

	if (!module)
		return -ENODEV;
	text_printf(text, "%s\n", names[READ_ONCE(module->module.state)]);
	mutex_unlock(&module_list_lock);
	return 0;
}

static int refcnt_show(struct file *file, struct text *text)
{
	const struct loaded_module *module = lock_module(file->f_inode);

	if (!module)
		return -ENODEV;
	text_printf(text, "%u\n", READ_ONCE(module->module.uses));
	mutex_unlock(&module_list_lock);
	return 0;
}

/* A parameter's inode has it in `private`, which dangles once the module has gone. */
static int parameter_show(struct file *file, struct text *text)
{
	if (!lock_module(file->f_inode))
		return -ENODEV;
	module_parameter_show(file->f_inode->private, text);
	mutex_unlock(&module_list_lock);
	return 0;
}

static int parameter_store(const struct inode *inode, const char *value)
{
	struct trace_span text = trace_span_of(value);
	struct loaded_module *module = lock_module(inode);
	struct trace_error error = { 0 };
	int err;

	if (!module)
		return -ENODEV;
	if (!trace_span_empty(text) && text.end[-1] == '\n')
		text.end--;
	err = module_parameter_store(module, inode->private, text, &error);
	mutex_unlock(&module_list_lock);
	return err;
}

static long parameter_read(struct file *file, struct io *io, s64 *pos)
{
	return text_read(file, io, pos, parameter_show);
}

static long parameter_write(struct file *file, struct io *io, s64 *pos __maybe_unused)
{
	size_t size = io->size;
	char *value;
	int err;

	if (!size)
		return 0;
	if (size > MAX_WRITE_SIZE)
		return -E2BIG;
	value = kzalloc(size + 1);
	if (!value)
		return -ENOMEM;
	err = io_copy_in(io, value, size);
	if (!err)
		err = parameter_store(file->f_inode, value);
	kfree(value);
	return err ? err : (long)size;
}

/* The mode applies to root too: the module may rely on a value that cannot change. */
static int parameter_open(struct file *file)
{
	unsigned mode = file->f_inode->i_mode;

	if (file_writable(file) && !(mode & S_IWUGO))
		return -EACCES;
	return file_readable(file) && !(mode & S_IRUGO) ? -EACCES : 0;
}

static const struct file_ops parameter_ops = {
	.open = parameter_open,
	.read = parameter_read,
	.write = parameter_write,
	.llseek = file_llseek,
};

static int parameter_instantiate(const struct inode *dir, const struct module_parameter *parameter,
				 struct inode **found)
{
	*found = inode_create(dir->i_sb, S_IFREG | (parameter->mode & S_IRWXUGO), NULL,
			      &parameter_ops);
	if (!*found)
		return -ENOMEM;
	(*found)->index = dir->index;
	(*found)->private = (void *)parameter;
	return 0;
}

static int parameters_lookup(struct inode *dir, const char *name, struct inode **found)
{
	const struct loaded_module *module = lock_module(dir);
	int err = -ENOENT;

	if (!module)
		return -ENOENT;
	for (const struct module_parameter *parameter = module->parameters;
	     err == -ENOENT && parameter < module->parameters_end; parameter++) {
		if (parameter->mode && !strcmp(parameter->name, name))
			err = parameter_instantiate(dir, parameter, found);
	}
	mutex_unlock(&module_list_lock);
	return err;
}

static int parameters_readdir(struct inode *dir, struct dir_cursor *cursor)
{
	const struct loaded_module *module = lock_module(dir);

	if (!module)
		return -ENOENT;
	for (const struct module_parameter *parameter = module->parameters;
	     parameter < module->parameters_end; parameter++) {
		if (parameter->mode && !dir_emit(cursor, parameter->name, S_IFREG))
			break;
	}
	mutex_unlock(&module_list_lock);
	return 0;
}

static const struct node module_nodes[] = {
	{ "coresize", S_IFREG | 0444, .show = coresize_show },
	{ "initstate", S_IFREG | 0444, .show = initstate_show },
	{ "parameters", S_IFDIR | 0755, .lookup = parameters_lookup,
	  .readdir = parameters_readdir },
	{ "refcnt", S_IFREG | 0444, .show = refcnt_show },
	{ 0 },
};

static int modules_lookup(struct inode *dir, const char *name, struct inode **found)
{
	static const struct node module_node = { .mode = S_IFDIR | 0755, .children = module_nodes };
	const struct loaded_module *module;
	int err;

	mutex_lock(&module_list_lock);
	module = modules;
	while (module && strcmp(module->module.name, name) != 0)
		module = module->next;
	err = module ? node_instantiate(dir, &module_node, found) : -ENOENT;
	if (!err)
		(*found)->index = module->serial;
	mutex_unlock(&module_list_lock);
	return err;
}

/* The module with the lowest serial that is at least `serial`. Context: module_list_lock. */
static const struct loaded_module *first_from(u64 serial)
{
	const struct loaded_module *first = NULL;

	for (const struct loaded_module *module = modules; module; module = module->next) {
		if (module->serial >= serial && (!first || module->serial < first->serial))
			first = module;
	}
	return first;
}

static int modules_readdir(struct inode *dir __maybe_unused, struct dir_cursor *cursor)
{
	const struct loaded_module *module;

	mutex_lock(&module_list_lock);
	module = first_from(0);
	while (module && dir_emit_at(cursor, NODE_FIRST_DYNAMIC_KEY + module->serial,
				     module->module.name, S_IFDIR, 0))
		module = first_from(module->serial + 1);
	mutex_unlock(&module_list_lock);
	return 0;
}

NODE_ADD(sysfs_root, "module", S_IFDIR | 0755, .lookup = modules_lookup,
	 .readdir = modules_readdir);
