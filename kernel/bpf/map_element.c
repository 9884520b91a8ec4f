/* A map's elements, as commands and as programs reach them. */
#include "map.h"
#include <kernel/slab.h>
#include <kernel/smp.h>
#include <kernel/uaccess.h>

static const struct access {
	bool reads, writes;
	bool has_value;
} accesses[] = {
	[BPF_MAP_LOOKUP_ELEM] = { .reads = true, .has_value = true },
	[BPF_MAP_UPDATE_ELEM] = { .writes = true, .has_value = true },
	[BPF_MAP_DELETE_ELEM] = { .writes = true },
	[BPF_MAP_GET_NEXT_KEY] = { .reads = true },
	[BPF_MAP_LOOKUP_AND_DELETE_ELEM] = { .reads = true, .writes = true, .has_value = true },
};

static int run(struct bpf_map *map, const struct bpf_call *call, const void *key, void *data)
{
	const struct bpf_map_ops *ops = map->ops;

	switch (call->command) {
	case BPF_MAP_LOOKUP_ELEM:
		return ops->read ? ops->read(map, key, data) : -ENOTSUPP;
	case BPF_MAP_UPDATE_ELEM:
		return ops->write ? ops->write(map, key, data, call->attr.element.flags)
				  : -ENOTSUPP;
	case BPF_MAP_DELETE_ELEM:
		return ops->remove ? ops->remove(map, key) : -ENOTSUPP;
	case BPF_MAP_GET_NEXT_KEY:
		return ops->next_key ? ops->next_key(map, key, data) : -ENOTSUPP;
	default:
		return ops->take ? ops->take(map, key, data) : -ENOTSUPP;
	}
}

static int run_unless_frozen(struct bpf_map *map, const struct bpf_call *call, const void *key,
			     void *data)
{
	int err;

	mutex_lock(&map->lock);
	err = map->frozen ? -EPERM : run(map, call, key, data);
	mutex_unlock(&map->lock);
	return err;
}

/* Of what a command passes or gets besides its key: a value, the next key, or nothing. */
static size_t data_size(const struct bpf_map *map, const struct access *access)
{
	if (!access->has_value)
		return access->reads ? map->shape.key_size : 0;
	return bpf_values_size(map);
}

int bpf_map_transfer(struct bpf_map *map, const struct bpf_call *call)
{
	const struct access *access = &accesses[call->command];
	const struct bpf_element_attr *attr = &call->attr.element;
	size_t key_room = ALIGN_UP((size_t)map->shape.key_size, sizeof(u64));
	size_t size = data_size(map, access);
	char *buffer = kzalloc(key_room + size + 1), *data = buffer + key_room;
	char *key = attr->key || call->command != BPF_MAP_GET_NEXT_KEY ? buffer : NULL;
	int err = 0;

	if (!buffer)
		return -ENOMEM;
	if (key)
		err = copy_from_user(key, (const void __user *)attr->key, map->shape.key_size);
	if (!err && !access->reads)
		err = copy_from_user(data, (const void __user *)attr->value, size);
	if (!err)
		err = (access->writes ? run_unless_frozen : run)(map, call, key, data);
	if (!err && access->reads)
		err = copy_to_user((void __user *)attr->value, data, size);
	kfree(buffer);
	return err;
}

long bpf_map_element(const struct bpf_call *call)
{
	const struct access *access = &accesses[call->command];
	const struct bpf_element_attr *attr = &call->attr.element;
	struct file *file = bpf_map_file((int)attr->map_fd);
	struct bpf_map *map;
	int err;

	if (IS_ERR(file))
		return PTR_ERR(file);
	map = container_of(file->private, struct bpf_map, object);
	if ((access->reads && !file_readable(file)) || (access->writes && !file_writable(file)))
		err = -EPERM;
	else if ((access->reads && attr->flags) || (attr->key && !map->shape.key_size))
		err = -EINVAL;
	else
		err = bpf_map_transfer(map, call);
	file_put(file);
	return err;
}

/* The verifier lets these be called only on the kinds of map that have the operation. */

u64 bpf_map_lookup_elem(u64 map, u64 key, u64 r3 __maybe_unused, u64 r4 __maybe_unused,
			u64 r5 __maybe_unused)
{
	return (u64)bpf_map_of(map)->ops->lookup(bpf_map_of(map), (const void *)key);
}

u64 bpf_map_lookup_percpu_elem(u64 map, u64 key, u64 cpu, u64 r4, u64 r5)
{
	u64 own = (u32)cpu < cpu_count ? bpf_map_lookup_elem(map, key, 0, r4, r5) : 0;

	return own ? own + ((s64)(u32)cpu - cpu_id()) * bpf_map_of(map)->shape.cpu_stride : 0;
}

u64 bpf_map_update_elem(u64 map, u64 key, u64 value, u64 flags, u64 r5 __maybe_unused)
{
	return bpf_map_of(map)->ops->update(bpf_map_of(map), (const void *)key, (const void *)value,
					    flags);
}

u64 bpf_map_delete_elem(u64 map, u64 key, u64 r3 __maybe_unused, u64 r4 __maybe_unused,
			u64 r5 __maybe_unused)
{
	return bpf_map_of(map)->ops->delete (bpf_map_of(map), (const void *)key);
}
