/* Arrays and per-CPU arrays. Every element exists from the start, so nothing needs a lock. */
#include "../map.h"
#include <arch/percpu.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/vm_object.h>
#include <kernel/vmalloc.h>
#include <uapi/errno.h>

struct array {
	struct bpf_map map;
	struct vm_object *object; /* immutable: the values, if they can be mapped */
};

static struct array *array_of(struct bpf_map *map)
{
	return container_of(map, struct array, map);
}

static int array_create(struct bpf_map *map)
{
	struct bpf_map_shape *shape = &map->shape;
	struct array *array = array_of(map);
	struct bpf_values layout;

	if (shape->key_size != sizeof(u32) || !shape->value_size || !shape->max_entries)
		return -EINVAL;
	if (shape->value_size > (map->ops->per_cpu ? BPF_PER_CPU_VALUE_MAX : INT_MAX))
		return -E2BIG;
	layout = bpf_values_layout(map, shape->max_entries);
	shape->stride = layout.stride;
	shape->cpu_stride = layout.cpu_stride;
	if (shape->flags & BPF_F_MMAPABLE) {
		array->object = vm_object_create_filled((loff_t)PAGE_ALIGN(layout.size));
		shape->values = array->object ? vmap_object(array->object) : NULL;
	} else {
		shape->values = kzalloc(layout.size);
	}
	return shape->values ? 0 : -ENOMEM;
}

static void array_destroy(struct bpf_map *map)
{
	if (map->shape.flags & BPF_F_MMAPABLE)
		vfree(map->shape.values);
	else
		kfree(map->shape.values);
	vm_object_put(array_of(map)->object);
}

/* CPU 0's, or NULL. The key may be memory that others write, so it is read once. */
static char *value_at(const struct bpf_map *map, const void *key)
{
	u32 index = READ_ONCE(*(const u32 *)key);

	return index < map->shape.max_entries ? map->shape.values + index * map->shape.stride
					      : NULL;
}

static void *array_lookup(struct bpf_map *map, const void *key)
{
	char *value = value_at(map, key);

	return value ? value + cpu_id() * map->shape.cpu_stride : NULL;
}

static void array_walk(struct bpf_map *map, struct bpf_walk *walk)
{
	u32 key = 0;

	while (key < map->shape.max_entries &&
	       bpf_walk_visit(walk, map, &key, array_lookup(map, &key)))
		key++;
}

static int check_update(const char *value, u64 flags)
{
	if (flags > BPF_EXIST)
		return -EINVAL;
	if (!value)
		return -E2BIG;
	return flags == BPF_NOEXIST ? -EEXIST : 0;
}

static long array_update(struct bpf_map *map, const void *key, const void *source, u64 flags)
{
	char *value = array_lookup(map, key);
	int err = check_update(value, flags);

	if (!err)
		memmove(value, source, map->shape.value_size);
	return err;
}

static int array_read(struct bpf_map *map, const void *key, void *buffer)
{
	const char *value = value_at(map, key);

	if (!value)
		return -ENOENT;
	bpf_values_read(map, buffer, value, map->shape.cpu_stride);
	return 0;
}

static int array_write(struct bpf_map *map, const void *key, const void *buffer, u64 flags)
{
	char *value = value_at(map, key);
	int err = check_update(value, flags);

	if (!err)
		bpf_values_write(map, value, map->shape.cpu_stride, buffer);
	return err;
}

static int array_remove(struct bpf_map *map __maybe_unused, const void *key __maybe_unused)
{
	return -EINVAL;
}

static long array_delete(struct bpf_map *map, const void *key)
{
	return array_remove(map, key);
}

static struct vm_object *array_mmap(struct bpf_map *map, struct map_request *request)
{
	struct vm_object *object = array_of(map)->object;

	if (!object || request->offset + request->size > (size_t)vm_object_size(object))
		return ERR_PTR(-EINVAL);
	return object;
}

int bpf_map_next_index(struct bpf_map *map, const void *key, void *next)
{
	bool known = key && *(const u32 *)key < map->shape.max_entries;

	*(u32 *)next = known ? *(const u32 *)key + 1 : 0;
	return *(u32 *)next < map->shape.max_entries ? 0 : -ENOENT;
}

static long array_gather(struct bpf_map *map, struct bpf_batch *batch)
{
	u32 count = 0;

	if (batch->position >= map->shape.max_entries)
		return -ENOENT;
	for (; count < batch->room && batch->position < map->shape.max_entries; count++) {
		array_read(map, &batch->position, batch->values + count * bpf_values_size(map));
		memcpy(batch->keys + count * sizeof(u32), &batch->position, sizeof(u32));
		batch->position++;
	}
	return count ? (long)count : -ENOSPC;
}

#define ARRAY_OPS                                                                       \
	.size = sizeof(struct array), .create = array_create, .destroy = array_destroy, \
	.read = array_read, .write = array_write, .remove = array_remove,               \
	.next_key = bpf_map_next_index, .gather = array_gather, .lookup = array_lookup, \
	.update = array_update, .delete = array_delete, .walk = array_walk

const struct bpf_map_ops bpf_array_ops = {
	ARRAY_OPS,
	.flags = BPF_F_RDONLY_PROG | BPF_F_WRONLY_PROG | BPF_F_MMAPABLE,
	.mmap = array_mmap,
};

const struct bpf_map_ops bpf_percpu_array_ops = {
	ARRAY_OPS,
	.flags = BPF_F_RDONLY_PROG | BPF_F_WRONLY_PROG,
	.per_cpu = true,
};
