/*
 * A module's life: linked, listed, joined to the tracer, started; and the same in reverse.
 *
 * Its memory is freed only when nothing points into it: its threads have ended, the callbacks that
 * it left are removed and have returned, and its sites, events and symbols are off their lists.
 */
#include "image.h"
#include "loader.h"
#include <kernel/file.h>
#include <kernel/kthread.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/syscall.h>
#include <kernel/task.h>
#include <kernel/uaccess.h>
#include <kernel/vmalloc.h>
#include <trace/events/module.h>

#define PARAMETERS_MAX (4 * PAGE_SIZE)

static DEFINE_MUTEX(load_lock);

static void warn_of_mismatches(const struct loaded_module *module)
{
	trace_for_each(registration, trace_registrations) {
		const struct tracepoint *found = tracepoint_find(trace_span_of(registration->name));

		if (!registration->tracepoint && module_contains(module, found) &&
		    !trace_prototypes_agree(found->prototype, registration->prototype))
			pr_warn("%s: probe %ps expects another prototype of %s, and goes on waiting",
				module->module.name, (void *)registration->probe.function,
				registration->name);
	}
}

static int join_tracer(struct loaded_module *module)
{
	const char *culprit = NULL;
	int err;

	trace_port_lock();
	err = module_apply_constants(module) ?: trace_image_add(&module->trace, &culprit);
	if (!err) {
		symbols_add(&module->symbols);
		warn_of_mismatches(module);
		module_hooks_call(loaded, module);
	}
	trace_port_unlock();
	if (err == -EEXIST)
		return module_refuse(module, err, "tracepoint %s is defined already", culprit);
	if (err && !culprit)
		return module_refuse(module, err, "not enough memory");
	return err ? module_refuse(module, err, "no room for event %s", culprit) : 0;
}

static void leave_tracer(struct loaded_module *module)
{
	trace_port_lock();
	module_hooks_call(unloading, module);
	trace_image_remove(&module->trace);
	symbols_remove(&module->symbols);
	trace_port_unlock();
}

static void destroy(struct loaded_module *module)
{
	module_parameters_free(module);
	module_free_classes(module);
	module_unlink(module);
	kfree(module);
}

/*
 * Frees a module after its exit function, or after an init function that failed. If a signal ends
 * the wait for its threads, it gives -EINTR and the module stays listed, for another try.
 */
static int withdraw(struct loaded_module *module)
{
	int err = kthreads_stop_in(module->memory, module->size, module->module.name);

	if (err) {
		module->init = NULL;
		module->exit = NULL;
		return module_refuse(module, err,
				     "it stays in memory, since its thread still runs");
	}
	module_remove_leftovers(module);
	leave_tracer(module);
	/* Only now: a timer may have been waking them, and an event's last function may stop one.
	 */
	kthreads_free_in(module->memory, module->size);
	trace_module_free(&module->module);
	module_unlist(module);
	destroy(module);
	return 0;
}

/* If it fails, the caller no longer owns the module. */
static int start(struct loaded_module *module)
{
	int err;

	module_list(module);
	trace_module_load(&module->module);
	err = module->init ? module->init() : 0;
	if (err < 0) {
		module_set_state(module, MODULE_UNLOADING);
		module_refuse(module, err, "its init function failed with error %d", err);
		withdraw(module);
		/* Anything else would pass for a request to restart the call, or for success. */
		return err > -ERESTARTSYS ? err : -EINVAL;
	}
	if (err)
		pr_warn("%s: its init function gave %d, which counts as 0", module->module.name,
			err);
	module_set_state(module, MODULE_LIVE);
	trace_port_lock();
	trace_image_reveal(&module->trace);
	trace_port_unlock();
	return 0;
}

static int load_locked(const void *file, size_t size, char *parameters)
{
	struct loaded_module *module = kzalloc(sizeof(*module));
	int err;

	if (!module)
		return -ENOMEM;
	err = module_link(module, file, size);
	if (err == -ENOMEM)
		module_refuse(module, err, "not enough memory");
	if (!err)
		err = module_parameters_set(module, parameters);
	if (!err)
		err = join_tracer(module);
	if (!err)
		return start(module);
	destroy(module);
	return err;
}

static long load(const void *file, size_t size, const char __user *user_parameters)
{
	char *parameters = kmalloc(PARAMETERS_MAX);
	long result;

	if (!parameters)
		return -ENOMEM;
	result = strncpy_from_user(parameters, user_parameters, PARAMETERS_MAX);
	if (result >= 0)
		result = result == PARAMETERS_MAX ? -E2BIG : mutex_lock_interruptible(&load_lock);
	if (!result) {
		result = load_locked(file, size, parameters);
		mutex_unlock(&load_lock);
	}
	kfree(parameters);
	return result;
}

static void *room_for_file(u64 size)
{
	if (size > IMAGE_SIZE_MAX) {
		pr_err("module: the file is larger than %lu MiB", IMAGE_SIZE_MAX / MiB);
		return ERR_PTR(-EFBIG);
	}
	return vmalloc(size + 1) ?: ERR_PTR(-ENOMEM);
}

SYSCALL_DEFINE3(init_module, void __user *, umod, unsigned long, len, const char __user *, uargs)
{
	void *bytes = capable(CAP_SYS_MODULE) ? room_for_file(len) : ERR_PTR(-EPERM);
	long err;

	if (IS_ERR(bytes))
		return PTR_ERR(bytes);
	err = copy_from_user(bytes, umod, len) ?: load(bytes, len, uargs);
	vfree(bytes);
	return err;
}

static long load_file(struct file *file, const char __user *parameters)
{
	u64 size = READ_ONCE(file->f_inode->i_size);
	void *bytes;
	long result;

	if (!file_readable(file))
		return -EBADF;
	if (!S_ISREG(file->f_inode->i_mode))
		return -EINVAL;
	bytes = room_for_file(size);
	if (IS_ERR(bytes))
		return PTR_ERR(bytes);
	result = file_read_kernel(file, bytes, size, 0);
	if (result >= 0)
		result = load(bytes, result, parameters);
	vfree(bytes);
	return result;
}

SYSCALL_DEFINE3(finit_module, int, fd, const char __user *, uargs, int, flags)
{
	struct file *file;
	long err;

	if (!capable(CAP_SYS_MODULE))
		return -EPERM;
	if (flags) {
		syscall_unsupported("finit_module flags: forced or compressed modules");
		return -EINVAL;
	}
	file = fd_get(fd);
	if (!file)
		return -EBADF;
	err = load_file(file, uargs);
	file_put(file);
	return err;
}

static int unload(struct loaded_module *module)
{
	const char *culprit;
	int err;

	if (!module)
		return -ENOENT;
	if (module->init && !module->exit)
		return module_refuse(module, -EBUSY, "it has no exit function");
	if (!module_stop_uses(module))
		return -EAGAIN;
	trace_port_lock();
	err = trace_image_retire(&module->trace, &culprit);
	trace_port_unlock();
	if (err) {
		module_set_state(module, MODULE_LIVE);
		return module_refuse(module, err, "its event %s is in use", culprit);
	}
	if (module->exit)
		module->exit();
	return withdraw(module);
}

/* As on a Linux that cannot force an unload, no flag makes a difference. */
SYSCALL_DEFINE2(delete_module, const char __user *, name_user, unsigned int, flags)
{
	char name[MODULE_NAME_LEN];
	long result;

	(void)flags;
	if (!capable(CAP_SYS_MODULE))
		return -EPERM;
	result = strncpy_from_user(name, name_user, sizeof(name));
	if (result >= 0)
		result = result == sizeof(name) ? -ENOENT : mutex_lock_interruptible(&load_lock);
	if (result)
		return result;
	result = unload(module_named(name));
	mutex_unlock(&load_lock);
	return result;
}
