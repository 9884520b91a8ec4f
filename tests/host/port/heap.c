/* The kernel's heap, on the host port's, which can be made to fail. */
#include <kernel/slab.h>
#include <trace/port.h>

void *kzalloc(size_t size)
{
	return trace_port_alloc(size);
}

void *kmalloc(size_t size)
{
	void *block = kzalloc(size);

	return block ? __builtin_memset(block, 0xa5, size) : NULL;
}

void *kcalloc(size_t count, size_t size)
{
	return kzalloc(count * size);
}

void kfree(const void *object)
{
	trace_port_free((void *)object);
}
