/* Assertions, and what nearly every module uses. */
#ifndef LINUX_KERNEL_H
#define LINUX_KERNEL_H

#include <kernel/printk.h>
#include <linux/bitops.h>
#include <linux/string.h>

#define _RET_IP_ RETURN_ADDRESS()
#define BUG_ON(condition) KASSERT(!(condition))
#define BUILD_BUG_ON(condition) _Static_assert(!(condition), #condition)

#endif
