/* BTF as an object of bpf(2): the kernel's, and what BPF_BTF_LOAD makes. */
#include "object.h"
#include "internal.h"
#include <kernel/init.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/uaccess.h>

#define BTF_SIZE_MAX (16 * MiB)
#define LOG_SIZE 1024 /* enough for a refusal, which is one line */

/* Its first reference is never dropped. It has only a header: btf_vmlinux() has the index. */
static struct bpf_btf vmlinux = { .btf.header = &__start_BTF };

static struct bpf_btf *btf_of(struct bpf_object *object)
{
	return container_of(object, struct bpf_btf, object);
}

static int check(struct btf *btf, const void *bytes, const struct bpf_btf_load_attr *attr)
{
	char line[LOG_SIZE];
	struct trace_text log = trace_text_on(line, sizeof(line));
	int err = btf_check(btf, bytes, attr->btf_size, &log);
	size_t size = strlen(trace_text_string(&log)) + 1;

	if (!attr->btf_log_buf)
		return err;
	if (size > attr->btf_log_size) {
		size = attr->btf_log_size;
		line[size - 1] = '\0';
		err = -ENOSPC;
	}
	return copy_to_user((void __user *)attr->btf_log_buf, line, size) ?: err;
}

long bpf_btf_load(const struct bpf_call *call)
{
	const struct bpf_btf_load_attr *attr = &call->attr.btf;
	struct bpf_btf *btf;
	int err;

	if (attr->btf_size > BTF_SIZE_MAX)
		return -E2BIG;
	if (!attr->btf_log_buf != !attr->btf_log_size ||
	    (attr->btf_log_buf && !attr->btf_log_level))
		return -EINVAL;
	btf = kzalloc(sizeof(*btf) + attr->btf_size);
	if (!btf)
		return -ENOMEM;
	err = bpf_object_init(&btf->object, &bpf_btf_kind, "")
		      ?: copy_from_user(btf + 1, (const void __user *)attr->btf, attr->btf_size);
	if (!err)
		err = check(&btf->btf, btf + 1, attr);
	if (!err)
		return bpf_object_install(&btf->object, O_RDONLY);
	bpf_object_put(&btf->object);
	return err;
}

struct bpf_btf *bpf_btf_from_fd(int fd)
{
	struct bpf_object *object = bpf_object_from_fd(fd, &bpf_btf_kind);

	if (object != &vmlinux.object)
		return IS_ERR(object) ? ERR_CAST(object) : btf_of(object);
	bpf_object_put(object);
	return ERR_PTR(-EACCES);
}

static void destroy(struct bpf_object *object)
{
	kfree(btf_of(object)->btf.types);
	kfree(btf_of(object));
}

static int describe(struct bpf_object *object, void *bytes)
{
	const struct btf_header *header = btf_of(object)->btf.header;
	struct bpf_btf_info *info = bytes;
	u32 room = info->btf_size, name_room = info->name_len;

	if (!info->name != !name_room)
		return -EINVAL;
	info->id = object->id;
	info->kernel_btf = object == &vmlinux.object;
	info->btf_size = btf_total_size(header);
	info->name_len = strlen(object->name);
	if (name_room && name_room <= info->name_len)
		return -ENOSPC;
	if (name_room && copy_to_user((void __user *)info->name, object->name, info->name_len + 1))
		return -EFAULT;
	return copy_to_user((void __user *)info->btf, header, min(room, info->btf_size));
}

static const struct file_ops btf_file_ops = { .release = bpf_object_release };

const struct bpf_object_kind bpf_btf_kind = {
	.file_name = "anon_inode:btf",
	.file_ops = &btf_file_ops,
	.destroy = destroy,
	.describe = describe,
	.info_size = sizeof(struct bpf_btf_info),
};

static int publish_vmlinux(void)
{
	int err = bpf_object_init(&vmlinux.object, &bpf_btf_kind, "vmlinux");

	bpf_object_publish(&vmlinux.object);
	return err;
}
initcall(publish_vmlinux);
