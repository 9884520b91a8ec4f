/* Links of fentry and fexit programs. Each is a probe at a function, like a kprobe. */
#include "../probes/kprobe.h"
#include "link.h"

struct function_link {
	struct bpf_link link;
	struct code_probe probe;
};

static struct code_probe *probe_of(struct bpf_link *link)
{
	return &container_of(link, struct function_link, link)->probe;
}

static void run_at_entry(struct code_probe *probe, const struct pt_regs *regs)
{
	u64 words[REGISTER_ARGUMENTS];

	regs_get_arguments(regs, words);
	bpf_link_run(&container_of(probe, struct function_link, probe)->link, words);
}

static void run_at_return(struct code_probe *probe, const struct pt_regs *regs)
{
	const struct bpf_link *link = &container_of(probe, struct function_link, probe)->link;
	u64 words[REGISTER_ARGUMENTS + 1];

	regs_get_arguments(regs, words);
	words[link->program->code.argument_count - 1] =
		*(const u64 *)((const char *)regs + REGISTER_OF_RESULT);
	bpf_link_run(link, words);
}

static int attach(struct bpf_link *link, const struct bpf_call *call)
{
	const struct bpf_target *target = &link->program->target;
	bool at_return = target->attach_type == BPF_TRACE_FEXIT;
	struct code_probe *probe = probe_of(link);
	const char *cause;
	int err;

	if (!bpf_link_suits_target(link, call))
		return -EINVAL;
	probe->handler = at_return ? run_at_return : run_at_entry;
	probe->also_missed = &link->program->runner.skipped;
	trace_port_lock();
	err = function_named(trace_span_of(target->name), &link->attachment.function);
	if (!err)
		err = code_probe_aim(probe, link->attachment.function, at_return, &cause);
	if (!err)
		err = code_probe_attach(probe);
	if (!err)
		code_probes_apply();
	trace_port_unlock();
	return err;
}

static void detach(struct bpf_link *link)
{
	trace_port_lock();
	code_probe_detach(probe_of(link));
	code_probes_apply();
	trace_port_unlock();
}

static int describe(struct bpf_link *link, struct bpf_link_info *info)
{
	info->tracing.attach_type = link->program->target.attach_type;
	info->tracing.target_btf_id = link->program->target.id;
	return 0;
}

const struct bpf_link_ops bpf_function_link_ops = {
	.type = BPF_LINK_TYPE_TRACING,
	.size = sizeof(struct function_link),
	.attach = attach,
	.detach = detach,
	.describe = describe,
};
