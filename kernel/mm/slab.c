/*
 * Slab caches, and kmalloc() on top of them.
 *
 * A slab is the smallest block of pages that holds an object. Every object thus starts in its
 * slab's first page, whose descriptor does all the book-keeping. Each free object holds the offset
 * of the next. Full slabs are on no list, and an empty one is given back unless it is the only
 * slab with room.
 */
#include "alloc.h"
#include "fail_nth.h"

#include <kernel/printk.h>
#include <kernel/string.h>
#include <kernel/text.h>
#include <trace/events/kmem.h>

#define NO_OBJECT 0xffff

#define KMALLOC_CACHE(index, size) \
	[index] = KMEM_CACHE_INIT(kmalloc_caches[index], "kmalloc-" #size, size)

static struct kmem_cache kmalloc_caches[] = {
	KMALLOC_CACHE(0, 16),	KMALLOC_CACHE(1, 32),  KMALLOC_CACHE(2, 64),
	KMALLOC_CACHE(3, 96),	KMALLOC_CACHE(4, 128), KMALLOC_CACHE(5, 192),
	KMALLOC_CACHE(6, 256),	KMALLOC_CACHE(7, 512), KMALLOC_CACHE(8, 1024),
	KMALLOC_CACHE(9, 2048),
};

#define KMALLOC_MAX_CACHED (PAGE_SIZE / 2)

static unsigned long slab_pages; /* atomic; includes kmalloc()'s whole blocks */

/* Those that have ever had a slab. Atomic: a cache is added at the front, and never removed. */
static struct kmem_cache *caches;

unsigned long slab_page_count(void)
{
	return __atomic_load_n(&slab_pages, __ATOMIC_RELAXED);
}

static unsigned int order_for(size_t size)
{
	unsigned int order = 0;

	while (PAGE_SIZE << order < size)
		order++;
	return order;
}

static struct page *block_alloc(size_t size)
{
	struct page *block = page_alloc_for_heap(order_for(size));

	if (block)
		__atomic_add_fetch(&slab_pages, BIT(block->order), __ATOMIC_RELAXED);
	return block;
}

static void block_free(struct page *block)
{
	__atomic_sub_fetch(&slab_pages, BIT(block->order), __ATOMIC_RELAXED);
	page_put(block);
}

static u16 *object_at(const struct page *slab, size_t offset)
{
	return (u16 *)((char *)page_address(slab) + offset);
}

static struct page *slab_create(struct kmem_cache *cache)
{
	struct page *slab = block_alloc(cache->size);
	size_t offset = 0;

	if (!slab)
		return NULL;
	slab->state = PAGE_SLAB;
	slab->owner = cache;
	slab->used = 0;
	slab->first_free = 0;
	for (; offset + 2UL * cache->size <= PAGE_SIZE; offset += cache->size)
		*object_at(slab, offset) = offset + cache->size;
	*object_at(slab, offset) = NO_OBJECT;
	return slab;
}

static void slab_destroy(struct page *slab)
{
	slab->state = PAGE_IN_USE;
	slab->refs = 1;
	block_free(slab);
}

/* Context: cache->lock. A cache never frees its last slab, so it is listed only once. */
static void slab_add(struct kmem_cache *cache, struct page *slab)
{
	list_add(&slab->link, &cache->partial);
	if (cache->slabs++)
		return;
	while (!__atomic_compare_exchange_n(&caches, &cache->next, cache, false, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED))
		continue;
}

static void *object_alloc(struct kmem_cache *cache)
{
	unsigned long flags;
	struct page *slab;
	u16 *object;

	if (allocation_must_fail())
		return NULL;
	flags = spin_lock_irqsave(&cache->lock);
	if (unlikely(list_empty(&cache->partial))) {
		spin_unlock_irqrestore(&cache->lock, flags);
		slab = slab_create(cache);
		if (!slab)
			return NULL;
		flags = spin_lock_irqsave(&cache->lock);
		slab_add(cache, slab);
	}
	slab = list_first_entry(&cache->partial, struct page, link);
	object = object_at(slab, slab->first_free);
	slab->first_free = *object;
	slab->used++;
	cache->objects++;
	if (slab->first_free == NO_OBJECT)
		list_del(&slab->link);
	spin_unlock_irqrestore(&cache->lock, flags);
	return object;
}

static void object_free(struct page *slab, void *object)
{
	struct kmem_cache *cache = slab->owner;
	unsigned long flags = spin_lock_irqsave(&cache->lock);
	bool surplus;

	KASSERT(slab->used > 0 && slab->first_free != PAGE_OFFSET(object));
	if (slab->first_free == NO_OBJECT)
		list_add(&slab->link, &cache->partial);
	*(u16 *)object = slab->first_free;
	slab->first_free = PAGE_OFFSET(object);
	surplus = --slab->used == 0 && cache->partial.next != cache->partial.prev;
	cache->objects--;
	if (surplus) {
		list_del(&slab->link);
		cache->slabs--;
	}
	spin_unlock_irqrestore(&cache->lock, flags);
	if (surplus)
		slab_destroy(slab);
}

static void *cache_alloc(struct kmem_cache *cache, unsigned int flags,
			 const unsigned long *call_site)
{
	void *object = object_alloc(cache);

	if (object && (flags & ALLOC_ZERO))
		memset(object, 0, cache->object_size);
	if (trace_kmem_cache_alloc_enabled())
		trace_kmem_cache_alloc(return_address_at(call_site), object, cache, flags);
	return object;
}

__linux_name void *kmem_cache_alloc(struct kmem_cache *cache, unsigned int flags)
{
	return cache_alloc(cache, flags, RETURN_SLOT());
}

__noinline void kmem_cache_free(struct kmem_cache *cache, void *object)
{
	if (!object)
		return;

	struct page *slab = virt_to_page(object);

	KASSERT(slab->state == PAGE_SLAB && slab->owner == cache);
	if (trace_kmem_cache_free_enabled())
		trace_kmem_cache_free(RETURN_ADDRESS(), object, cache);
	object_free(slab, object);
}

static void *heap_alloc(size_t size, unsigned int flags, const unsigned long *call_site)
{
	size_t given;
	void *ptr;

	if (size <= KMALLOC_MAX_CACHED) {
		struct kmem_cache *cache = kmalloc_caches;

		while (cache->size < size)
			cache++;
		ptr = object_alloc(cache);
		given = cache->size;
	} else if (size <= KMALLOC_MAX_CONTIGUOUS) {
		struct page *block = allocation_must_fail() ? NULL : block_alloc(size);

		ptr = block ? page_address(block) : NULL;
		given = PAGE_SIZE << order_for(size);
	} else {
		ptr = vmalloc(size);
		given = PAGE_ALIGN(size);
	}
	if (ptr && (flags & ALLOC_ZERO) && !is_vmalloc_address(ptr))
		memset(ptr, 0, size);
	if (trace_kmalloc_enabled())
		trace_kmalloc(return_address_at(call_site), ptr, size, given, flags);
	return ptr;
}

__noinline void *kmalloc(size_t size)
{
	return heap_alloc(size, 0, RETURN_SLOT());
}

__noinline void *kzalloc(size_t size)
{
	return heap_alloc(size, ALLOC_ZERO, RETURN_SLOT());
}

__noinline void *kcalloc(size_t count, size_t size)
{
	size_t total;

	if (__builtin_mul_overflow(count, size, &total))
		return NULL;
	return heap_alloc(total, ALLOC_ZERO, RETURN_SLOT());
}

static char *duplicate(const char *str, size_t len, const unsigned long *call_site)
{
	char *copy = heap_alloc(len + 1, 0, call_site);

	if (copy) {
		memcpy(copy, str, len);
		copy[len] = '\0';
	}
	return copy;
}

__noinline char *kstrdup(const char *str)
{
	return duplicate(str, strlen(str), RETURN_SLOT());
}

__noinline char *kstrndup(const char *str, size_t limit)
{
	return duplicate(str, strnlen(str, limit), RETURN_SLOT());
}

void kfree_for(const void *ptr, const unsigned long *call_site)
{
	if (!ptr)
		return;
	if (trace_kfree_enabled())
		trace_kfree(return_address_at(call_site), ptr);
	if (is_vmalloc_address(ptr)) {
		vfree_atomic(ptr);
		return;
	}

	struct page *page = virt_to_page(ptr);

	if (page->state == PAGE_SLAB)
		object_free(page, (void *)ptr);
	else
		block_free(page);
}

__linux_name void kfree(const void *object)
{
	kfree_for(object, RETURN_SLOT());
}

size_t ksize(const void *ptr)
{
	if (is_vmalloc_address(ptr))
		return vmalloc_size(ptr);

	const struct page *page = virt_to_page(ptr);
	const struct kmem_cache *cache = page->owner;

	return page->state == PAGE_SLAB ? cache->size : PAGE_SIZE << page->order;
}

static void show_cache(struct text *text, struct kmem_cache *cache)
{
	unsigned int per_slab = max_t(unsigned int, PAGE_SIZE / cache->size, 1);
	unsigned long flags = spin_lock_irqsave(&cache->lock);
	unsigned long objects = cache->objects, slabs = cache->slabs;

	spin_unlock_irqrestore(&cache->lock, flags);
	text_printf(text, "%-17s %6lu %6lu %6u %4u %4u", cache->name, objects, slabs * per_slab,
		    cache->size, per_slab, 1U << order_for(cache->size));
	text_printf(text, " : tunables 0 0 0 : slabdata %6lu %6lu 0\n", slabs, slabs);
}

void slab_show_caches(struct text *text)
{
	text_puts(text, "slabinfo - version: 2.1\n"
			"# name <active_objs> <num_objs> <objsize> <objperslab> <pagesperslab>"
			" : tunables <limit> <batchcount> <sharedfactor>"
			" : slabdata <active_slabs> <num_slabs> <sharedavail>\n");
	for (struct kmem_cache *cache = __atomic_load_n(&caches, __ATOMIC_ACQUIRE); cache;
	     cache = cache->next)
		show_cache(text, cache);
}
