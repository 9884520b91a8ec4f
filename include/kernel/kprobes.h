/* Linux's kprobes for modules, in a kernel with the layers `modules` and `probes`. */
#ifndef KERNEL_KPROBES_H
#define KERNEL_KPROBES_H

#include <arch/regs.h>
#include <kernel/types.h>

#define KPROBE_FLAG_GONE 1     /* its place's module was unloaded */
#define KPROBE_FLAG_DISABLED 2 /* may be set before registering */

typedef u8 kprobe_opcode_t;

/* Handlers run in probe context, on a copy of the registers. */
struct kprobe {
	const char *symbol_name; /* [MODULE:]FUNCTION; or else `addr` is set */
	kprobe_opcode_t *addr;	 /* registering sets it to the place */
	unsigned int offset;
	u32 flags;
	unsigned long nmissed;
	int (*pre_handler)(struct kprobe *probe, struct pt_regs *regs);

	/* Must be NULL: no trap follows the instruction. */
	void (*post_handler)(struct kprobe *probe, struct pt_regs *regs, unsigned long flags);
};

/* A call whose return is awaited. */
struct kretprobe_instance {
	struct kretprobe *rp;
	struct task_struct *task; /* atomic: NULL while the instance is free */
	kprobe_opcode_t *ret_addr;
	unsigned long stack; /* the kernel's: the stack pointer after the return, or 0 */
	char data[];
};

typedef int (*kretprobe_handler_t)(struct kretprobe_instance *instance, struct pt_regs *regs);

struct kretprobe {
	struct kprobe kp;
	kretprobe_handler_t handler;
	kretprobe_handler_t
		entry_handler; /* unless it gives 0, this call's return is not awaited */
	int maxactive;	       /* instances; 0 for a default */
	int nmissed;	       /* calls that found none free */
	size_t data_size;
};

/* Context: task; may sleep. When unregistering returns, no handler is running. */
int register_kprobe(struct kprobe *probe);
void unregister_kprobe(struct kprobe *probe);
int register_kretprobe(struct kretprobe *probe);
int enable_kprobe(struct kprobe *probe);
int disable_kprobe(struct kprobe *probe);

#endif
