/* Allocating memory. */
#ifndef LINUX_SLAB_H
#define LINUX_SLAB_H

#include <kernel/slab.h>

/* The allocator never sleeps, so only __GFP_ZERO makes a difference. */
typedef unsigned int gfp_t;
#define GFP_KERNEL 0U
#define GFP_ATOMIC 0U
#define GFP_NOWAIT 0U
#define __GFP_ZERO 0x100U

#define kmalloc(size, ...) ((__VA_ARGS__ + 0U) & __GFP_ZERO ? (kzalloc)(size) : (kmalloc)(size))
#define kzalloc(size, ...) ((void)(__VA_ARGS__ + 0U), (kzalloc)(size))
#define kcalloc(count, size, ...) ((void)(__VA_ARGS__ + 0U), (kcalloc)(count, size))
#define kstrdup(string, ...) ((void)(__VA_ARGS__ + 0U), (kstrdup)(string))
#define kstrndup(string, limit, ...) ((void)(__VA_ARGS__ + 0U), (kstrndup)(string, limit))
#define kmalloc_array kcalloc

#endif
