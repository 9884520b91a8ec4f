/* Running RAW_TRACEPOINT programs: on a tracepoint's arguments, or once on a caller's. */
#include "program.h"
#include <kernel/preempt.h>
#include <kernel/slab.h>
#include <trace/tap.h>

#define NAME_MAX_LENGTH 127

struct link {
	struct trace_raw_tap tap;
	struct perf_runner *program; /* immutable */
};

static void take_arguments(const struct trace_raw_tap *tap, const u64 *arguments)
{
	perf_run(container_of(tap, struct link, tap)->program, arguments);
}

static void link_release(struct file *file)
{
	struct link *link = file->private;

	if (link->tap.tracepoint) {
		trace_port_lock();
		trace_raw_tap_close(&link->tap);
		trace_port_unlock();
	}
	bpf_runner_put(link->program);
	kfree(link);
}

static const struct file_ops link_ops = { .release = link_release };

static int attach(struct link *link, const char *name, size_t context_used)
{
	struct tracepoint *tracepoint;
	int err = -ENOENT;

	trace_port_lock();
	tracepoint = trace_tappable_tracepoint(trace_span_of(name));
	if (tracepoint)
		err = context_used > tracepoint->argument_count * sizeof(u64) ? -EINVAL : 0;
	if (!err)
		err = trace_raw_tap_open(&link->tap, tracepoint, take_arguments);
	trace_port_unlock();
	return err;
}

long bpf_raw_tracepoint_open(const struct bpf_call *call)
{
	const struct bpf_raw_tracepoint_attr *attr = &call->attr.raw_tracepoint;
	char name[NAME_MAX_LENGTH + 1] = "";
	struct perf_runner *program;
	struct link *link;
	struct file *file;
	int err;

	if (strncpy_from_user(name, (const char __user *)attr->name, NAME_MAX_LENGTH) < 0)
		return -EFAULT;
	program = bpf_runner_get((int)attr->prog_fd, BPF_PROG_TYPE_RAW_TRACEPOINT, SIZE_MAX);
	if (IS_ERR(program))
		return PTR_ERR(program);
	link = kzalloc(sizeof(*link));
	file = link ? file_create_anonymous("anon_inode:bpf_link", 0600, &link_ops, link, O_RDONLY)
		    : NULL;
	if (!file) {
		kfree(link);
		bpf_runner_put(program);
		return -ENOMEM;
	}
	link->program = program;
	err = attach(link, name,
		     container_of(program, struct bpf_program, runner)->code.context_used);
	if (!err)
		return fd_install(file, true);
	file_put(file);
	return err;
}

static TRACE_ENTRANCE u32 run_once(struct perf_runner *program, const u64 *arguments)
{
	u32 result;

	preempt_disable();
	result = perf_run(program, arguments);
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
