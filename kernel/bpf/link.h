/* A link: a program's attachment to one place, which lasts as long as the link is held. */
#ifndef KERNEL_BPF_LINK_H
#define KERNEL_BPF_LINK_H

#include "program.h"

/* Every kind of link starts with this. Immutable once it is attached. */
struct bpf_link {
	struct bpf_object object;
	const struct bpf_link_ops *ops;
	struct bpf_program *program; /* held */
	struct perf_attachment attachment;
};

/* Context: task, holding no lock. */
struct bpf_link_ops {
	enum bpf_link_type type;
	size_t size; /* of the kind's structure, which starts out zeroed */

	/* Checks that the program suits the place. A failure leaves nothing to undo. */
	int (*attach)(struct bpf_link *link, const struct bpf_call *call);
	/* Waits for the program's runs there to end. */
	void (*detach)(struct bpf_link *link);
	/* Optional: fills in the kind's part, over what the caller passed. */
	int (*describe)(struct bpf_link *link, struct bpf_link_info *info);
};

extern const struct bpf_link_ops bpf_perf_link_ops, bpf_raw_link_ops;

/* Its address is NULL in a kernel without the probes layer. */
extern const struct bpf_link_ops bpf_function_link_ops __attribute__((weak));

/* The kind of link for an attach type, or NULL. */
const struct bpf_link_ops *bpf_link_ops_of(u32 attach_type);

/* Whether the request leaves a TRACING program where it was loaded for. */
bool bpf_link_suits_target(const struct bpf_link *link, const struct bpf_call *call);

/* Attaches the program, and gives the new link's descriptor. */
long bpf_link_open(const struct bpf_link_ops *ops, u32 program_fd, u64 cookie,
		   const struct bpf_call *call);

/* Context: probe. */
static inline u32 bpf_link_run(const struct bpf_link *link, const void *context)
{
	return perf_run(&link->attachment, context);
}

#endif
