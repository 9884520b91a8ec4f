/*
 * The kernel's heap. Nothing here sleeps, so it serves any context but a probe's. Allocations
 * return NULL when memory is short, and the functions that free accept NULL.
 */
#ifndef KERNEL_SLAB_H
#define KERNEL_SLAB_H

#include <kernel/list.h>
#include <kernel/page.h>
#include <kernel/spinlock.h>

/*
 * Blocks are aligned to 16 bytes, and to their size if that is a power of two up to a page. One of
 * more than KMALLOC_MAX_CONTIGUOUS bytes comes from vmalloc(), and so needs task context.
 */
#define KMALLOC_MAX_CONTIGUOUS (32 * KiB)

void *kmalloc(size_t size);
void *kzalloc(size_t size);
void *kcalloc(size_t count, size_t size);
char *kstrdup(const char *str);
char *kstrndup(const char *str, size_t limit);
void kfree(const void *object);
void kfree_for(const void *ptr, const unsigned long *call_site); /* a wrapper's RETURN_SLOT() */

/* How much memory a block of kmalloc()'s or vmalloc()'s takes. */
size_t ksize(const void *ptr);

/* A cache of objects of one size. Once used, it must never be freed. */
struct kmem_cache {
	const char *name;	  /* immutable */
	unsigned int object_size; /* immutable */
	unsigned int size;	  /* immutable: with padding */
	struct spinlock lock;
	struct list_head partial;     /* lock: the slabs that have a free object */
	unsigned long objects, slabs; /* lock: how many are in use */
	struct kmem_cache *next;      /* immutable from its first slab on */
};

#define KMEM_CACHE_INIT(cache, label, bytes)                                          \
	{                                                                             \
		.name = (label), .object_size = (bytes), .size = ALIGN_UP(bytes, 16), \
		.partial = LIST_HEAD_INIT((cache).partial)                            \
	}

/* static DEFINE_KMEM_CACHE(inode_cache, "inode", struct inode); */
#define DEFINE_KMEM_CACHE(cache, label, type) \
	struct kmem_cache cache = KMEM_CACHE_INIT(cache, label, sizeof(type))

void *kmem_cache_alloc(struct kmem_cache *cache, unsigned int flags); /* 0 or ALLOC_ZERO */
void kmem_cache_free(struct kmem_cache *cache, void *object);

struct text;

/* The text of /proc/slabinfo. */
void slab_show_caches(struct text *text);

#endif
