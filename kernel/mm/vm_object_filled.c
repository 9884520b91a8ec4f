/* Objects with no holes, which the kernel shares with programs. */
#include "object.h"

struct vm_object *vm_object_create_filled(loff_t size)
{
	unsigned long pages = DIV_ROUND_UP((unsigned long)size, PAGE_SIZE);
	struct vm_object *object = mem_can_spare(pages) ? vm_object_create(size) : NULL;

	if (!object)
		return NULL;
	object->filled = true;
	for (unsigned long index = 0; index < pages; index++) {
		if (!vm_object_fill_hole(object, index)) {
			vm_object_put(object);
			return NULL;
		}
	}
	return object;
}

int vm_object_repeat(struct vm_object *object, unsigned long first)
{
	unsigned long end = DIV_ROUND_UP((unsigned long)object->size, PAGE_SIZE);

	for (unsigned long index = first; index < end; index++) {
		void **slot = vm_object_make_slot(object, end + index - first);

		if (!slot)
			return -ENOMEM;
		*slot = vm_object_find_page(object, index);
		object->resident++;
		object->repeated++;
	}
	object->size = (loff_t)((2 * end - first) * PAGE_SIZE);
	return 0;
}

bool vm_object_seal(struct vm_object *object)
{
	return change_writers(object, 0, SEALED);
}
