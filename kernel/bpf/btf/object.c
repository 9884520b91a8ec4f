/* BTF as an object of bpf(2). */
#include "../bpf.h"
#include "internal.h"
#include <kernel/init.h>
#include <kernel/string.h>
#include <kernel/uaccess.h>

static int describe(struct bpf_object *object, void *bytes)
{
	struct bpf_btf_info *info = bytes;
	u32 room = info->btf_size, name_room = info->name_len;

	if (!info->name != !name_room)
		return -EINVAL;
	info->id = object->id;
	info->kernel_btf = true;
	info->btf_size = btf_total_size(&__start_BTF);
	info->name_len = strlen(object->name);
	if (name_room && name_room <= info->name_len)
		return -ENOSPC;
	if (name_room && copy_to_user((void __user *)info->name, object->name, info->name_len + 1))
		return -EFAULT;
	return copy_to_user((void __user *)info->btf, &__start_BTF,
			    min_t(size_t, room, btf_total_size(&__start_BTF)));
}

static const struct file_ops btf_file_ops = { .release = bpf_object_release };

/* Its first reference is never dropped. */
const struct bpf_object_kind bpf_btf_kind = {
	.file_name = "anon_inode:btf",
	.file_ops = &btf_file_ops,
	.describe = describe,
	.info_size = sizeof(struct bpf_btf_info),
};

static int publish_btf(void)
{
	static struct bpf_object object;
	int err = bpf_object_init(&object, &bpf_btf_kind, "vmlinux");

	bpf_object_publish(&object);
	return err;
}
initcall(publish_btf);
