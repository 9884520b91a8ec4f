/*
 * A sparse array of pages with a size in bytes: the contents of a ramfs file, or shared anonymous
 * memory. It is also the only thing that can be mapped, so a file that supports mmap() does so by
 * naming its object.
 *
 * An object locks itself, and page faults take no lock of the filesystem. So a file may hold its
 * own mutex while it copies between a page and a user's buffer, even one that maps the same file.
 */
#ifndef KERNEL_VM_OBJECT_H
#define KERNEL_VM_OBJECT_H

#include <kernel/page.h>

#define VM_OBJECT_MAX_SIZE (1L << 48)

struct vm_object;

/* Returns an object of zeroes with one reference, or NULL. */
struct vm_object *vm_object_create(loff_t size);

/* An empty one for a file in RAM, which grows only within the limit of <kernel/file_space.h>. */
struct vm_object *vm_object_create_stored(void);

/*
 * The same with no holes, for memory that the kernel shares with programs; one that is too large
 * gives NULL at once. It is never resized, and mremap() cannot grow a mapping of it past what its
 * file agreed to.
 */
struct vm_object *vm_object_create_filled(loff_t size);

/* Appends the pages from @first on a second time, before it is mapped. Returns 0 or -ENOMEM. */
int vm_object_repeat(struct vm_object *object, unsigned long first);

/* From now on, refuses mappings that could be made writable. Returns false if there is one now. */
bool vm_object_seal(struct vm_object *object);

void vm_object_put(struct vm_object *object);

loff_t vm_object_size(const struct vm_object *object);
unsigned long vm_object_resident_pages(const struct vm_object *object);

/*
 * Shrinking frees the pages past the end, unmaps them everywhere and zeroes the rest of the last
 * one. The caller serialises resizes against writes. Context: task; may sleep.
 */
void vm_object_resize(struct vm_object *object, loff_t size);

/* Returns page @index with a reference for the caller, or NULL for a hole. */
struct page *vm_object_find_page(struct vm_object *object, unsigned long index);

/*
 * The same, but fills a hole with a zeroed page, even past the end: a writer grows the size once it
 * knows how much it has copied. Returns NULL if memory is short.
 */
struct page *vm_object_get_page(struct vm_object *object, unsigned long index);

/* Copies to a kernel buffer, stopping at the end. Returns the number of bytes. */
size_t vm_object_read(struct vm_object *object, loff_t pos, void *buf, size_t len);

#endif
