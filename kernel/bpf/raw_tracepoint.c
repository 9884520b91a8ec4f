/* Running programs on a tracepoint's arguments, typed or raw, or once on a caller's. */
#include "link.h"
#include <kernel/preempt.h>
#include <kernel/string.h>
#include <kernel/uaccess.h>
#include <trace/tap.h>

#define NAME_MAX_LENGTH 127

struct raw_link {
	struct bpf_link link;
	struct trace_raw_tap tap;
};

static struct trace_raw_tap *tap_of(struct bpf_link *link)
{
	return &container_of(link, struct raw_link, link)->tap;
}

static __notrace void take_arguments(const u64 *arguments, void *attachment)
{
	perf_run(attachment, arguments);
}

static int attach(struct bpf_link *link, const struct bpf_call *call)
{
	const struct bpf_code *code = &link->program->code;
	const char *target = link->program->target.name;
	char name[NAME_MAX_LENGTH + 1] = "";
	struct tracepoint *tracepoint;
	int err = -ENOENT;

	if (target ? !bpf_link_suits_target(link, call)
		   : code->type != BPF_PROG_TYPE_RAW_TRACEPOINT || call->command == BPF_LINK_CREATE)
		return -EINVAL;
	if (!target && strncpy_from_user(name, (const char __user *)call->attr.raw_tracepoint.name,
					 NAME_MAX_LENGTH) < 0)
		return -EFAULT;
	trace_port_lock();
	tracepoint = trace_tappable_tracepoint(trace_span_of(target ?: name));
	if (tracepoint)
		err = code->context_used > tracepoint->argument_count * sizeof(u64) ? -EINVAL : 0;
	if (!err)
		err = trace_raw_tap_open(tap_of(link), tracepoint, take_arguments,
					 &link->attachment);
	trace_port_unlock();
	return err;
}

static void detach(struct bpf_link *link)
{
	trace_port_lock();
	trace_raw_tap_close(tap_of(link));
	trace_port_unlock();
}

static int describe(struct bpf_link *link, struct bpf_link_info *info)
{
	const char *name = tap_of(link)->tracepoint->name;
	u32 room = info->raw_tracepoint.name_len, size = strlen(name) + 1;

	if (!info->raw_tracepoint.name != !room)
		return -EINVAL;
	info->raw_tracepoint.name_len = size;
	if (room && room < size)
		return -ENOSPC;
	return room ? copy_to_user((void __user *)info->raw_tracepoint.name, name, size) : 0;
}

const struct bpf_link_ops bpf_raw_link_ops = {
	.type = BPF_LINK_TYPE_RAW_TRACEPOINT,
	.size = sizeof(struct raw_link),
	.attach = attach,
	.detach = detach,
	.describe = describe,
};

long bpf_raw_tracepoint_open(const struct bpf_call *call)
{
	const struct bpf_raw_tracepoint_attr *attr = &call->attr.raw_tracepoint;
	struct bpf_object *object = bpf_object_from_fd((int)attr->prog_fd, &bpf_program_kind);
	const struct bpf_link_ops *ops;

	if (IS_ERR(object))
		return PTR_ERR(object);

	/* Older clients attach fentry and fexit programs with this command too. */
	ops = bpf_link_ops_of(container_of(object, struct bpf_program, object)->target.attach_type);
	bpf_object_put(object);
	return bpf_link_open(ops ?: &bpf_raw_link_ops, attr->prog_fd, attr->cookie, call);
}

static TRACE_ENTRANCE u32 run_once(struct perf_runner *program, const u64 *arguments)
{
	u32 result;

	preempt_disable();
	result = perf_run(&(struct perf_attachment){ .runner = program }, arguments);
	preempt_enable();
	return result;
}

long bpf_program_test_run(const struct bpf_call *call)
{
	const struct bpf_test_run_attr *attr = &call->attr.test;
	u64 arguments[BPF_RAW_ARGUMENTS_MAX];
	struct perf_runner *program;
	u32 result;

	if (attr->data_in || attr->data_out || attr->data_size_in || attr->data_size_out ||
	    attr->repeat || attr->duration || attr->ctx_size_out ||
	    attr->ctx_size_in > sizeof(arguments))
		return -EINVAL;
	if (copy_from_user(arguments, (const void __user *)attr->ctx_in, attr->ctx_size_in))
		return -EFAULT;
	program =
		bpf_runner_get((int)attr->prog_fd, BPF_PROG_TYPE_RAW_TRACEPOINT, attr->ctx_size_in);
	if (IS_ERR(program))
		return PTR_ERR(program) == -EACCES ? -EINVAL : PTR_ERR(program);
	result = run_once(program, arguments);
	bpf_runner_put(program);
	return put_user(result, &call->source->test.retval);
}
