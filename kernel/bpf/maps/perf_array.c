/* The perf event array: the output events, usually one for each CPU, that a program writes to. */
#include "../helpers.h"
#include <kernel/sched.h>
#include <kernel/slab.h>

#define ENTRIES_MAX FD_LIMIT_MAX

struct perf_array {
	struct bpf_map map;
	struct file **files; /* each is atomic, and holds its file until probes have left it */
};

static struct perf_array *array_of(struct bpf_map *map)
{
	return container_of(map, struct perf_array, map);
}

static int perf_array_create(struct bpf_map *map)
{
	const struct bpf_map_shape *shape = &map->shape;

	if (shape->key_size != sizeof(u32) || shape->value_size != sizeof(int) ||
	    !shape->max_entries)
		return -EINVAL;
	if (shape->max_entries > ENTRIES_MAX)
		return -E2BIG;
	array_of(map)->files = kcalloc(shape->max_entries, sizeof(struct file *));
	return array_of(map)->files ? 0 : -ENOMEM;
}

static void perf_array_destroy(struct bpf_map *map)
{
	struct file **files = array_of(map)->files;

	for (u32 i = 0; files && i < map->shape.max_entries; i++) {
		if (files[i])
			file_put(files[i]);
	}
	kfree(files);
}

/* Returns whether there was one before. */
static bool replace(struct bpf_map *map, u32 index, struct file *file)
{
	struct file *old =
		__atomic_exchange_n(&array_of(map)->files[index], file, __ATOMIC_ACQ_REL);

	if (!old)
		return false;
	synchronize_rcu();
	file_put(old);
	return true;
}

static int perf_array_write(struct bpf_map *map, const void *key, const void *value, u64 flags)
{
	u32 index = *(const u32 *)key;
	struct file *file;

	if (flags != BPF_ANY)
		return -EINVAL;
	if (index >= map->shape.max_entries)
		return -E2BIG;
	file = perf_output_get(*(const int *)value);
	if (IS_ERR(file))
		return (int)PTR_ERR(file);
	replace(map, index, file);
	return 0;
}

static int perf_array_remove(struct bpf_map *map, const void *key)
{
	u32 index = *(const u32 *)key;

	if (index >= map->shape.max_entries)
		return -E2BIG;
	return replace(map, index, NULL) ? 0 : -ENOENT;
}

const struct bpf_map_ops bpf_perf_array_ops = {
	.size = sizeof(struct perf_array),
	.create = perf_array_create,
	.destroy = perf_array_destroy,
	.write = perf_array_write,
	.remove = perf_array_remove,
	.next_key = bpf_map_next_index,
};

long bpf_perf_event_output(const struct pt_regs *regs, struct bpf_map_shape *shape, u64 flags,
			   const void *data, u64 size)
{
	u64 index = flags == BPF_F_CURRENT_CPU ? cpu_id() : flags;
	const struct file *file;

	if (flags > BPF_F_CURRENT_CPU)
		return -EINVAL;
	if (index >= shape->max_entries)
		return -E2BIG;
	file = __atomic_load_n(&array_of(bpf_map_of((u64)shape))->files[index], __ATOMIC_ACQUIRE);
	return file ? perf_output(file, regs, data, size) : -ENOENT;
}
