/* The commands on many elements of a map at once. They report how many they did, even on failure.
 */
#include "map.h"
#include <kernel/sched.h>
#include <kernel/slab.h>
#include <kernel/task.h>
#include <kernel/uaccess.h>

#define FIRST_ROOM 8

static int change_each(struct bpf_map *map, const struct bpf_call *call, u32 *done)
{
	const struct bpf_batch_attr *attr = &call->attr.batch;
	struct bpf_call one = { .command = call->command == BPF_MAP_UPDATE_BATCH
						   ? BPF_MAP_UPDATE_ELEM
						   : BPF_MAP_DELETE_ELEM };

	for (; *done < attr->count; ++*done) {
		int err;

		one.attr.element.key = attr->keys + (u64)*done * map->shape.key_size;
		one.attr.element.value = attr->values + *done * bpf_values_size(map);
		err = fatal_signal_pending() ? -EINTR : bpf_map_transfer(map, &one);
		if (err)
			return err;
	}
	return 0;
}

/* Hands over the next group of elements, and gives their number. */
static long read_group(struct bpf_map *map, const struct bpf_batch_attr *attr,
		       struct bpf_batch *batch, u32 done)
{
	size_t key_size = map->shape.key_size, value_size = bpf_values_size(map);
	long count;

	batch->values = kcalloc(batch->room, value_size + key_size);
	if (!batch->values)
		return -ENOMEM;
	batch->keys = batch->values + batch->room * value_size;
	mutex_lock(&map->lock);
	count = batch->removes && map->frozen ? -EPERM : map->ops->gather(map, batch);
	mutex_unlock(&map->lock);
	if (count > 0 && (copy_to_user((char __user *)attr->keys + done * key_size, batch->keys,
				       count * key_size) ||
			  copy_to_user((char __user *)attr->values + done * value_size,
				       batch->values, count * value_size)))
		count = -EFAULT;
	kfree(batch->values);
	return count;
}

/* -ENOENT marks the map's end. A group is never split, so -ENOSPC asks for a larger count. */
static int read_each(struct bpf_map *map, const struct bpf_call *call, u32 *done)
{
	const struct bpf_batch_attr *attr = &call->attr.batch;
	struct bpf_batch batch = { .removes = call->command == BPF_MAP_LOOKUP_AND_DELETE_BATCH };
	u64 room = FIRST_ROOM;
	long count;

	if (!attr->count)
		return 0;
	if (attr->in_batch && get_user(batch.position, (const u32 __user *)attr->in_batch))
		return -EFAULT;
	do {
		batch.room = min_t(u64, room, attr->count - *done);
		count = fatal_signal_pending() ? -EINTR : read_group(map, attr, &batch, *done);
		if (count == -ENOSPC && batch.room < attr->count - *done) {
			room *= 2;
			count = 0;
		}
		*done += max(count, 0L);
	} while (count >= 0);
	if (put_user(batch.position, (u32 __user *)attr->out_batch))
		return -EFAULT;
	return count == -ENOSPC && *done ? 0 : (int)count;
}

long bpf_map_batch(const struct bpf_call *call)
{
	const struct bpf_batch_attr *attr = &call->attr.batch;
	bool writes = call->command != BPF_MAP_LOOKUP_BATCH;
	bool reads = !writes || call->command == BPF_MAP_LOOKUP_AND_DELETE_BATCH;
	struct file *file = bpf_map_file((int)attr->map_fd);
	struct bpf_map *map;
	u32 done = 0;
	int err;

	if (IS_ERR(file))
		return PTR_ERR(file);
	map = container_of(file->private, struct bpf_map, object);
	if ((reads && !file_readable(file)) || (writes && !file_writable(file)))
		err = -EPERM;
	else if (!map->ops->gather ||
		 (writes && call->command != BPF_MAP_UPDATE_BATCH && !map->ops->take))
		err = -ENOTSUPP;
	else if (attr->elem_flags || attr->flags)
		err = -EINVAL;
	else
		err = (reads ? read_each : change_each)(map, call, &done);
	file_put(file);
	return put_user(done, &call->source->batch.count) ?: err;
}
