/*
 * Objects: sparse arrays of pages, each kept in a radix tree that is just as tall as its highest
 * page needs. A tree of height 0 is the page itself, so a small file has no nodes.
 */
#include "alloc.h"
#include "object.h"

#include <kernel/file_space.h>
#include <kernel/refs.h>
#include <kernel/string.h>

#define NODE_BITS 6
#define NODE_SLOTS (1U << NODE_BITS)

struct node {
	void *slots[NODE_SLOTS]; /* nodes, or pages at height 1 */
};

static DEFINE_KMEM_CACHE(object_cache, "vm_object", struct vm_object);
static DEFINE_KMEM_CACHE(node_cache, "vm_object_node", struct node);

static unsigned long object_pages; /* atomic */

unsigned long vm_object_page_count(void)
{
	return __atomic_load_n(&object_pages, __ATOMIC_RELAXED);
}

/* How many pages a tree of this height has room for. */
static unsigned long capacity(unsigned int height)
{
	return BIT(NODE_BITS * height);
}

static void **child_slot(struct node *node, unsigned int height, unsigned long index)
{
	return &node->slots[(index >> (NODE_BITS * (height - 1))) % NODE_SLOTS];
}

static struct page *lookup(const struct vm_object *object, unsigned long index)
{
	void *entry = index < capacity(object->height) ? object->root : NULL;

	for (unsigned int height = object->height; entry && height; height--)
		entry = *child_slot(entry, height, index);
	return entry;
}

static void charge(const struct vm_object *object, long bytes)
{
	if (object->stored)
		file_space_charge(bytes);
}

static struct node *node_create(const struct vm_object *object)
{
	struct node *node = kmem_cache_alloc(&node_cache, ALLOC_ZERO);

	if (node)
		charge(object, sizeof(*node));
	return node;
}

void **vm_object_make_slot(struct vm_object *object, unsigned long index)
{
	void **slot = &object->root;

	for (; index >= capacity(object->height); object->height++) {
		if (!object->root)
			continue;

		struct node *node = node_create(object);

		if (!node)
			return NULL;
		node->slots[0] = object->root;
		object->root = node;
	}
	for (unsigned int height = object->height; height; height--) {
		if (!*slot)
			*slot = node_create(object);
		if (!*slot)
			return NULL;
		slot = child_slot(*slot, height, index);
	}
	return slot;
}

/* Frees all but the first @keep pages of the subtree in @slot. */
static void trim(struct vm_object *object, void **slot, unsigned int height, unsigned long keep)
{
	if (!*slot || keep >= capacity(height))
		return;
	if (!height) {
		page_put(*slot);
		*slot = NULL;
		object->resident--;
		charge(object, -(long)PAGE_SIZE);
		__atomic_sub_fetch(&object_pages, 1, __ATOMIC_RELAXED);
		return;
	}

	struct node *node = *slot;
	unsigned long each = capacity(height - 1);

	for (unsigned long i = keep / each; i < NODE_SLOTS; i++)
		if (node->slots[i])
			trim(object, &node->slots[i], height - 1, keep - min(keep, i * each));
	if (!keep) {
		kmem_cache_free(&node_cache, node);
		charge(object, -(long)sizeof(*node));
		*slot = NULL;
	}
}

struct vm_object *vm_object_create(loff_t size)
{
	struct vm_object *object = kmem_cache_alloc(&object_cache, ALLOC_ZERO);

	if (object) {
		object->refs = 1;
		object->size = size;
	}
	return object;
}

struct vm_object *vm_object_create_anonymous(loff_t size)
{
	struct vm_object *object = vm_object_create(size);

	if (object)
		object->anonymous = true;
	return object;
}

struct vm_object *vm_object_create_stored(void)
{
	struct vm_object *object = vm_object_create(0);

	if (object)
		object->stored = true;
	return object;
}

static void vm_object_get(struct vm_object *object)
{
	refs_get(&object->refs);
}

void vm_object_put(struct vm_object *object)
{
	if (!object || !refs_put(&object->refs))
		return;
	__atomic_add_fetch(&object_pages, object->repeated, __ATOMIC_RELAXED);
	trim(object, &object->root, object->height, 0);
	kmem_cache_free(&object_cache, object);
}

bool vm_object_add_mapping(struct vm_object *object, bool may_write)
{
	while (may_write) {
		int writers = READ_ONCE(object->writers);

		if (writers == SEALED)
			return false;
		if (change_writers(object, writers, writers + 1))
			break;
	}
	vm_object_get(object);
	__atomic_add_fetch(&object->mappings, 1, __ATOMIC_SEQ_CST);
	return true;
}

void vm_object_remove_mapping(struct vm_object *object, bool may_write)
{
	if (may_write)
		__atomic_sub_fetch(&object->writers, 1, __ATOMIC_SEQ_CST);
	__atomic_sub_fetch(&object->mappings, 1, __ATOMIC_SEQ_CST);
	vm_object_put(object);
}

loff_t vm_object_size(const struct vm_object *object)
{
	return __atomic_load_n(&object->size, __ATOMIC_SEQ_CST);
}

unsigned long vm_object_resident_pages(const struct vm_object *object)
{
	return READ_ONCE(object->resident);
}

/*
 * The new size stops new faults past the end. Unmapping then takes each address space's lock, and
 * so waits for the faults that had read the old size. Only then can the pages go for good.
 */
void vm_object_resize(struct vm_object *object, loff_t size)
{
	loff_t old_size = __atomic_exchange_n(&object->size, size, __ATOMIC_SEQ_CST);
	unsigned long keep = DIV_ROUND_UP((unsigned long)size, PAGE_SIZE);
	struct page *last;

	if (size > old_size)
		return;
	if (size < old_size && __atomic_load_n(&object->mappings, __ATOMIC_SEQ_CST))
		mm_unmap_object(object, keep);

	mutex_lock(&object->lock);
	trim(object, &object->root, object->height, keep);
	if (!object->root)
		object->height = 0;
	last = PAGE_OFFSET(size) ? lookup(object, keep - 1) : NULL;
	if (last)
		memset((char *)page_address(last) + PAGE_OFFSET(size), 0,
		       PAGE_SIZE - PAGE_OFFSET(size));
	mutex_unlock(&object->lock);
}

struct page *vm_object_find_page(struct vm_object *object, unsigned long index)
{
	struct page *page;

	mutex_lock(&object->lock);
	page = lookup(object, index);
	if (page)
		page_get(page);
	mutex_unlock(&object->lock);
	return page;
}

struct page *vm_object_fill_hole(struct vm_object *object, unsigned long index)
{
	struct page *page;
	void **slot;

	if (object->stored && !file_space_has_room())
		return NULL;
	page = page_alloc(0, ALLOC_ZERO | (object->anonymous ? ALLOC_USER : ALLOC_BULK));
	if (!page)
		return NULL;
	slot = vm_object_make_slot(object, index);
	if (!slot) {
		page_put(page);
		return NULL;
	}
	*slot = page;
	charge(object, PAGE_SIZE);
	object->resident++;
	__atomic_add_fetch(&object_pages, 1, __ATOMIC_RELAXED);
	return page;
}

bool vm_object_is_filled(const struct vm_object *object)
{
	return object->filled;
}

struct page *vm_object_get_page(struct vm_object *object, unsigned long index)
{
	struct page *page;

	if (index >= VM_OBJECT_MAX_SIZE / PAGE_SIZE)
		return NULL;
	mutex_lock(&object->lock);
	page = lookup(object, index);
	if (!page)
		page = vm_object_fill_hole(object, index);
	if (page)
		page_get(page);
	mutex_unlock(&object->lock);
	return page;
}

unsigned long vm_object_map_resident(struct vm_object *object, unsigned long index,
				     const struct pte_run *run, pte_t flags)
{
	unsigned long end = DIV_ROUND_UP((unsigned long)vm_object_size(object), PAGE_SIZE);
	unsigned long mapped = 0;

	mutex_lock(&object->lock);
	for (pte_t *slot = run->first; slot < run->limit && index < end; slot++, index++) {
		struct page *page = *slot ? NULL : lookup(object, index);

		if (!page)
			continue;
		page_get(page);
		pte_set(slot, page_to_phys(page) | flags);
		mapped++;
	}
	mutex_unlock(&object->lock);
	return mapped;
}

size_t vm_object_read(struct vm_object *object, loff_t pos, void *buf, size_t len)
{
	loff_t size = vm_object_size(object);

	if (pos < 0 || pos >= size)
		return 0;
	len = min(len, (size_t)(size - pos));
	mutex_lock(&object->lock);
	for (size_t done = 0, step; done < len; done += step) {
		const struct page *page = lookup(object, (pos + done) / PAGE_SIZE);
		size_t offset = PAGE_OFFSET(pos + done);

		step = min(len - done, PAGE_SIZE - offset);
		if (page)
			memcpy((char *)buf + done, (char *)page_address(page) + offset, step);
		else
			memset((char *)buf + done, 0, step);
	}
	mutex_unlock(&object->lock);
	return len;
}
