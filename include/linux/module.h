/* What makes a C file a module. It includes the other headers of this folder, but tracepoint.h. */
#ifndef LINUX_MODULE_H
#define LINUX_MODULE_H

#include <kernel/module.h>
#include <kernel/tracing.h>
#include <linux/atomic.h>
#include <linux/bitops.h>
#include <linux/delay.h>
#include <linux/init.h>
#include <linux/jiffies.h>
#include <linux/kernel.h>
#include <linux/kthread.h>
#include <linux/ktime.h>
#include <linux/list.h>
#include <linux/moduleparam.h>
#include <linux/mutex.h>
#include <linux/preempt.h>
#include <linux/printk.h>
#include <linux/proc_fs.h>
#include <linux/random.h>
#include <linux/rwsem.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/smp.h>
#include <linux/spinlock.h>
#include <linux/string.h>
#include <linux/timer.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>
#include <linux/wait.h>

#define MODULE_UNIQUE_(prefix, number) prefix##number
#define MODULE_UNIQUE(prefix, number) MODULE_UNIQUE_(prefix, number)

/* Adds "tag=text" to the strings in .modinfo. */
#define MODULE_INFO(tag, text)                                                           \
	static const char MODULE_UNIQUE(__modinfo_, __COUNTER__)[] __section(".modinfo") \
		__used __aligned(1) = #tag "=" text

#define MODULE_LICENSE(text) MODULE_INFO(license, text)
#define MODULE_AUTHOR(text) MODULE_INFO(author, text)
#define MODULE_DESCRIPTION(text) MODULE_INFO(description, text)
#define MODULE_VERSION(text) MODULE_INFO(version, text)
#define MODULE_ALIAS(text) MODULE_INFO(alias, text)
#define MODULE_PARM_DESC(name, text) MODULE_INFO(parm, #name ":" text)

MODULE_INFO(name, KBUILD_MODNAME);
MODULE_INFO(vermagic, MODULE_VERMAGIC);

/* The loader supplies it. It is in the heap, which code reaches only through a 64-bit pointer. */
extern struct module __this_module;
static struct module *const volatile __this_module_address __maybe_unused = &__this_module;
#define THIS_MODULE __this_module_address

/* A module with the first and without the second can never be unloaded. */
int init_module(void);
void cleanup_module(void);

#define MODULE_ENTRY_POINT(entry, function)                                                   \
	_Static_assert(__builtin_types_compatible_p(__typeof__(entry), __typeof__(function)), \
		       #function " must have the type of " #entry);                           \
	__typeof__(entry) entry __attribute__((alias(#function)));

#define module_init(function) MODULE_ENTRY_POINT(init_module, function)
#define module_exit(function) MODULE_ENTRY_POINT(cleanup_module, function)

#endif
