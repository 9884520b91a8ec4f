/* A link to a perf event: as PERF_EVENT_IOC_SET_BPF, but it has a cookie and can be undone. */
#include "link.h"

struct perf_link {
	struct bpf_link link;
	struct file *event; /* held */
};

static int attach(struct bpf_link *link, const struct bpf_call *call)
{
	struct file *event = perf_attach((int)call->attr.link.target_fd, &link->program->runner,
					 link->attachment.cookie);

	container_of(link, struct perf_link, link)->event = event;
	return IS_ERR(event) ? (int)PTR_ERR(event) : 0;
}

static void detach(struct bpf_link *link)
{
	perf_detach(container_of(link, struct perf_link, link)->event);
}

const struct bpf_link_ops bpf_perf_link_ops = {
	.type = BPF_LINK_TYPE_PERF_EVENT,
	.size = sizeof(struct perf_link),
	.attach = attach,
	.detach = detach,
};
