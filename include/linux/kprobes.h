/* Probes in the kernel's code. */
#ifndef LINUX_KPROBES_H
#define LINUX_KPROBES_H

#include <kernel/kprobes.h>
#include <linux/ptrace.h>

static inline void unregister_kretprobe(struct kretprobe *probe)
{
	unregister_kprobe(&probe->kp);
}

static inline int enable_kretprobe(struct kretprobe *probe)
{
	return enable_kprobe(&probe->kp);
}

static inline int disable_kretprobe(struct kretprobe *probe)
{
	return disable_kprobe(&probe->kp);
}

static inline struct kretprobe *get_kretprobe(struct kretprobe_instance *instance)
{
	return instance->rp;
}

/* A probe that fires inside a handler is skipped, so a handler needs no mark. */
#define NOKPROBE_SYMBOL(function)

#endif
