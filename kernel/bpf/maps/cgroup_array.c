/*
 * The cgroup array. Many tools make one, and fill it only when asked to filter by cgroup. There are
 * no cgroups here, so no descriptor is one's, and every slot stays empty.
 */
#include "../helpers.h"

static int cgroup_array_create(struct bpf_map *map)
{
	const struct bpf_map_shape *shape = &map->shape;

	if (shape->key_size != sizeof(u32) || shape->value_size != sizeof(int))
		return -EINVAL;
	return shape->max_entries ? 0 : -EINVAL;
}

static int cgroup_array_write(struct bpf_map *map, const void *key,
			      const void *value __maybe_unused, u64 flags)
{
	if (flags != BPF_ANY)
		return -EINVAL;
	return *(const u32 *)key < map->shape.max_entries ? -EBADF : -E2BIG;
}

static int cgroup_array_remove(struct bpf_map *map, const void *key)
{
	return *(const u32 *)key < map->shape.max_entries ? -ENOENT : -E2BIG;
}

const struct bpf_map_ops bpf_cgroup_array_ops = {
	.size = sizeof(struct bpf_map),
	.create = cgroup_array_create,
	.write = cgroup_array_write,
	.remove = cgroup_array_remove,
	.next_key = bpf_map_next_index,
};

long bpf_current_task_under_cgroup(const struct bpf_map_shape *shape, u64 index)
{
	return (u32)index < shape->max_entries ? -EAGAIN : -E2BIG;
}
