/* A map of any kind: making one, its file, and freezing it. */
#include "map.h"
#include "btf/object.h"
#include <kernel/poll.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/syscall.h>
#include <kernel/vm_object.h>
#include <uapi/mman.h>

#define DESCRIPTOR_FLAGS (BPF_F_RDONLY | BPF_F_WRONLY)
#define PROGRAM_FLAGS (BPF_F_RDONLY_PROG | BPF_F_WRONLY_PROG)

static const struct bpf_map_ops *const types[] = {
	[BPF_MAP_TYPE_HASH] = &bpf_hash_ops,
	[BPF_MAP_TYPE_ARRAY] = &bpf_array_ops,
	[BPF_MAP_TYPE_PERF_EVENT_ARRAY] = &bpf_perf_array_ops,
	[BPF_MAP_TYPE_PERCPU_HASH] = &bpf_percpu_hash_ops,
	[BPF_MAP_TYPE_PERCPU_ARRAY] = &bpf_percpu_array_ops,
	[BPF_MAP_TYPE_STACK_TRACE] = &bpf_stack_trace_ops,
	[BPF_MAP_TYPE_CGROUP_ARRAY] = &bpf_cgroup_array_ops,
	[BPF_MAP_TYPE_LRU_HASH] = &bpf_lru_hash_ops,
	[BPF_MAP_TYPE_LRU_PERCPU_HASH] = &bpf_lru_percpu_hash_ops,
	[BPF_MAP_TYPE_RINGBUF] = &bpf_ringbuf_ops,
};

static struct bpf_map *map_of(struct bpf_object *object)
{
	return container_of(object, struct bpf_map, object);
}

long bpf_map_create(const struct bpf_call *call)
{
	const struct bpf_map_create_attr *attr = &call->attr.map;
	const struct bpf_map_ops *ops =
		attr->map_type < ARRAY_SIZE(types) ? types[attr->map_type] : NULL;
	int mode = bpf_access_mode(attr->map_flags), err;
	struct bpf_map *map;

	if (!ops) {
		syscall_unsupported("bpf: maps other than arrays, hashes, rings and stack traces");
		return -EINVAL;
	}
	if (attr->map_flags & ~(ops->flags | DESCRIPTOR_FLAGS)) {
		syscall_unsupported("bpf: a flag that the map's type does not take");
		return -EINVAL;
	}
	if (mode < 0 || attr->map_ifindex || (attr->map_flags & PROGRAM_FLAGS) == PROGRAM_FLAGS)
		return -EINVAL;
	map = kzalloc(ops->size);
	if (!map)
		return -ENOMEM;
	map->ops = ops;
	map->shape = (struct bpf_map_shape){ .type = attr->map_type,
					     .key_size = attr->key_size,
					     .value_size = attr->value_size,
					     .max_entries = attr->max_entries,
					     .flags = attr->map_flags & ~DESCRIPTOR_FLAGS };
	err = bpf_object_init(&map->object, &bpf_map_kind, attr->map_name);
	if (err) {
		kfree(map);
		return err;
	}
	err = ops->create(map) ?: bpf_map_take_types(map, attr);
	if (!err)
		return bpf_object_install(&map->object, mode);
	bpf_object_put(&map->object);
	return err;
}

static void destroy(struct bpf_object *object)
{
	struct bpf_map *map = map_of(object);

	if (map->ops->destroy)
		map->ops->destroy(map);
	if (map->btf)
		bpf_object_put(map->btf);
	kfree(map);
}

static int describe(struct bpf_object *object, void *bytes)
{
	const struct bpf_map *map = map_of(object);
	const struct bpf_map_shape *shape = &map->shape;
	struct bpf_map_info *info = bytes;

	*info = (struct bpf_map_info){ .type = shape->type,
				       .id = object->id,
				       .key_size = shape->key_size,
				       .value_size = shape->value_size,
				       .max_entries = shape->max_entries,
				       .map_flags = shape->flags,
				       .btf_id = map->btf ? map->btf->id : 0,
				       .btf_key_type_id = map->key_type,
				       .btf_value_type_id = map->value_type };
	memcpy(info->name, object->name, sizeof(info->name));
	return 0;
}

static struct vm_object *mmap_locked(struct bpf_map *map, struct map_request *request)
{
	struct vm_object *object;

	if (!(request->prot & PROT_WRITE))
		request->max_prot &= ~PROT_WRITE;
	else if (map->frozen)
		return ERR_PTR(-EPERM);
	else if (map->shape.flags & BPF_F_RDONLY_PROG)
		return ERR_PTR(-EACCES);
	object = map->ops->mmap(map, request);
	if (!IS_ERR(object))
		map->mapped = object;
	return object;
}

static struct vm_object *map_mmap(struct file *file, struct map_request *request)
{
	struct bpf_map *map = map_of(file->private);
	struct vm_object *object;

	if (!map->ops->mmap)
		return ERR_PTR(-ENOTSUPP);
	if (!request->shared)
		return ERR_PTR(-EINVAL);
	if (!(request->prot & PROT_EXEC))
		request->max_prot &= ~PROT_EXEC;
	mutex_lock(&map->lock);
	object = mmap_locked(map, request);
	mutex_unlock(&map->lock);
	return object;
}

static unsigned map_poll(struct file *file, struct poll_table *table)
{
	struct bpf_map *map = map_of(file->private);

	return map->ops->poll ? map->ops->poll(map, table) : POLLERR;
}

static const struct file_ops map_file_ops = {
	.release = bpf_object_release,
	.mmap = map_mmap,
	.poll = map_poll,
};

const struct bpf_object_kind bpf_map_kind = {
	.file_name = "anon_inode:bpf-map",
	.file_ops = &map_file_ops,
	.destroy = destroy,
	.describe = describe,
	.info_size = sizeof(struct bpf_map_info),
};

struct file *bpf_map_file(int fd)
{
	struct file *file = fd_get(fd);

	if (!file)
		return ERR_PTR(-EBADF);
	if (file->ops == &map_file_ops)
		return file;
	file_put(file);
	return ERR_PTR(-EINVAL);
}

/* The seal also stops an mmap that has been agreed to, but has not yet made its region. */
static int freeze(struct bpf_map *map)
{
	int err = -EBUSY;

	mutex_lock(&map->lock);
	if (map->frozen) {
		err = -EPERM;
	} else if (!map->mapped || vm_object_seal(map->mapped)) {
		map->frozen = true;
		if (map->shape.flags & BPF_F_RDONLY_PROG)
			__atomic_store_n(&map->shape.constant, true, __ATOMIC_RELEASE);
		err = 0;
	}
	mutex_unlock(&map->lock);
	return err;
}

long bpf_map_freeze(const struct bpf_call *call)
{
	struct file *file = bpf_map_file((int)call->attr.element.map_fd);
	int err;

	if (IS_ERR(file))
		return PTR_ERR(file);
	err = file_writable(file) ? freeze(map_of(file->private)) : -EPERM;
	file_put(file);
	return err;
}
