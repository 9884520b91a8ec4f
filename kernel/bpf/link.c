/* A link of any kind: making one, describing it, and its end. */
#include "link.h"
#include <kernel/slab.h>
#include <kernel/syscall.h>

/* What BPF_LINK_CREATE makes. Clients try others, such as the multi-probes, and do without. */
static const struct bpf_link_ops *const by_attach_type[] = {
	[BPF_TRACE_RAW_TP] = &bpf_raw_link_ops,
	[BPF_TRACE_FENTRY] = &bpf_function_link_ops,
	[BPF_TRACE_FEXIT] = &bpf_function_link_ops,
	[BPF_PERF_EVENT] = &bpf_perf_link_ops,
};

const struct bpf_link_ops *bpf_link_ops_of(u32 attach_type)
{
	return attach_type < ARRAY_SIZE(by_attach_type) ? by_attach_type[attach_type] : NULL;
}

bool bpf_link_suits_target(const struct bpf_link *link, const struct bpf_call *call)
{
	const struct bpf_link_attr *attr = &call->attr.link;

	if (bpf_link_ops_of(link->program->target.attach_type) != link->ops)
		return false;
	if (call->command == BPF_RAW_TRACEPOINT_OPEN)
		return !call->attr.raw_tracepoint.name;
	return attr->attach_type == link->program->target.attach_type && !attr->target_fd &&
	       !attr->tracing.target_btf_id;
}

long bpf_link_open(const struct bpf_link_ops *ops, u32 program_fd, u64 cookie,
		   const struct bpf_call *call)
{
	struct bpf_object *program = bpf_object_from_fd((int)program_fd, &bpf_program_kind);
	struct bpf_link *link;
	int err = -ENOMEM;

	if (IS_ERR(program))
		return PTR_ERR(program);
	link = kzalloc(ops->size);
	if (link) {
		bpf_object_init(&link->object, &bpf_link_kind, "");
		link->ops = ops;
		link->program = container_of(program, struct bpf_program, object);
		link->attachment.runner = &link->program->runner;
		link->attachment.cookie = cookie;
		err = ops->attach(link, call);
	}
	if (!err)
		return bpf_object_install(&link->object, O_RDONLY);
	kfree(link);
	bpf_object_put(program);
	return err;
}

long bpf_link_create(const struct bpf_call *call)
{
	const struct bpf_link_attr *attr = &call->attr.link;
	u32 type = attr->attach_type;

	if (!bpf_link_ops_of(type)) {
		syscall_unsupported("bpf: links to many probes, and to what is not for tracing");
		return -EINVAL;
	}
	if (attr->flags)
		return -EINVAL;
	return bpf_link_open(by_attach_type[type], attr->prog_fd,
			     type == BPF_PERF_EVENT ? attr->perf_cookie : attr->tracing.cookie,
			     call);
}

static void destroy(struct bpf_object *object)
{
	struct bpf_link *link = container_of(object, struct bpf_link, object);

	link->ops->detach(link);
	bpf_object_put(&link->program->object);
	kfree(link);
}

static int describe(struct bpf_object *object, void *bytes)
{
	struct bpf_link *link = container_of(object, struct bpf_link, object);
	struct bpf_link_info *info = bytes;

	info->type = link->ops->type;
	info->id = object->id;
	info->prog_id = link->program->object.id;
	return link->ops->describe ? link->ops->describe(link, info) : 0;
}

static const struct file_ops link_file_ops = { .release = bpf_object_release };

const struct bpf_object_kind bpf_link_kind = {
	.file_name = "anon_inode:bpf_link",
	.file_ops = &link_file_ops,
	.destroy = destroy,
	.describe = describe,
	.info_size = sizeof(struct bpf_link_info),
};
