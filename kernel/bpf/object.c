/* References, ids and descriptors. */
#include "bpf.h"
#include <kernel/string.h>
#include <kernel/task.h>
#include <trace/parse.h>

static struct spinlock objects_lock;
static LIST_HEAD(objects); /* objects_lock: those that have an id, by id */

int bpf_object_init(struct bpf_object *object, const struct bpf_object_kind *kind, const char *name)
{
	size_t length = strnlen(name, BPF_OBJ_NAME_LEN);

	*object = (struct bpf_object){ .kind = kind, .refs = 1 };
	INIT_LIST_HEAD(&object->link);
	if (length == BPF_OBJ_NAME_LEN)
		return -EINVAL;
	for (size_t i = 0; i < length; i++) {
		if (!trace_is_name_character(name[i]) && name[i] != '.')
			return -EINVAL;
	}
	memcpy(object->name, name, length);
	return 0;
}

void bpf_object_get(struct bpf_object *object)
{
	spin_lock(&objects_lock);
	object->refs++;
	spin_unlock(&objects_lock);
}

void bpf_object_put(struct bpf_object *object)
{
	bool last;

	spin_lock(&objects_lock);
	last = !--object->refs;
	if (last)
		list_del(&object->link);
	spin_unlock(&objects_lock);
	if (last)
		object->kind->destroy(object);
}

void bpf_object_release(struct file *file)
{
	bpf_object_put(file->private);
}

void bpf_object_publish(struct bpf_object *object)
{
	static u32 last_id;

	spin_lock(&objects_lock);
	if (!object->id) {
		object->id = ++last_id ?: ++last_id;
		list_add_tail(&object->link, &objects);
	}
	spin_unlock(&objects_lock);
}

int bpf_object_install(struct bpf_object *object, unsigned flags)
{
	struct file *file = file_create_anonymous(object->kind->file_name, 0600,
						  object->kind->file_ops, object, flags);

	if (!file) {
		bpf_object_put(object);
		return -ENOMEM;
	}
	bpf_object_publish(object);
	return fd_install(file, true);
}

struct bpf_object *bpf_object_from_fd(int fd, const struct bpf_object_kind *kind)
{
	struct file *file = fd_get(fd);
	struct bpf_object *object = ERR_PTR(-EINVAL);

	if (!file)
		return ERR_PTR(-EBADF);
	if (file->ops->release == bpf_object_release && (!kind || file->ops == kind->file_ops)) {
		object = file->private;
		bpf_object_get(object);
	}
	file_put(file);
	return object;
}

/* Gives a reference to the first whose id is at least `id`, or NULL. */
static struct bpf_object *get_from_id(const struct bpf_object_kind *kind, u64 id)
{
	struct bpf_object *object, *found = NULL;

	spin_lock(&objects_lock);
	list_for_each_entry(object, &objects, link) {
		if (object->kind == kind && object->id >= id) {
			found = object;
			found->refs++;
			break;
		}
	}
	spin_unlock(&objects_lock);
	return found;
}

static const struct bpf_object_kind *kind_of(const struct bpf_call *call)
{
	if (call->command == BPF_MAP_GET_NEXT_ID || call->command == BPF_MAP_GET_FD_BY_ID)
		return &bpf_map_kind;
	if (call->command == BPF_BTF_GET_NEXT_ID || call->command == BPF_BTF_GET_FD_BY_ID)
		return &bpf_btf_kind;
	if (call->command == BPF_LINK_GET_NEXT_ID || call->command == BPF_LINK_GET_FD_BY_ID)
		return &bpf_link_kind;
	return &bpf_program_kind;
}

long bpf_next_id(const struct bpf_call *call)
{
	struct bpf_object *object = get_from_id(kind_of(call), call->attr.id.id + 1UL);
	u32 id;

	if (!object)
		return -ENOENT;
	id = object->id;
	bpf_object_put(object);
	return put_user(id, &call->source->id.next_id);
}

long bpf_fd_by_id(const struct bpf_call *call)
{
	bool is_map = call->command == BPF_MAP_GET_FD_BY_ID;
	int mode = bpf_access_mode(call->attr.id.open_flags);
	struct bpf_object *object;

	if (mode < 0 || (call->attr.id.open_flags & ~(is_map ? BPF_F_RDONLY | BPF_F_WRONLY : 0)))
		return -EINVAL;
	object = get_from_id(kind_of(call), call->attr.id.id);
	if (object && object->id == call->attr.id.id)
		return bpf_object_install(object, mode);
	if (object)
		bpf_object_put(object);
	return -ENOENT;
}

long bpf_object_describe(const struct bpf_call *call)
{
	struct bpf_object *object = bpf_object_from_fd((int)call->attr.info.bpf_fd, NULL);
	void __user *destination = (void __user *)call->attr.info.info;
	union {
		struct bpf_map_info map;
		struct bpf_prog_info program;
		struct bpf_link_info link;
		struct bpf_btf_info btf;
	} info;
	u32 size;
	int err;

	if (IS_ERR(object))
		return PTR_ERR(object);
	size = min_t(u32, call->attr.info.info_len, object->kind->info_size);
	err = copy_struct_from_user(&info, object->kind->info_size, destination,
				    call->attr.info.info_len);
	if (!err)
		err = object->kind->describe(object, &info);
	if (!err)
		err = copy_to_user(destination, &info, size);
	bpf_object_put(object);
	return err ?: put_user(size, &call->source->info.info_len);
}
