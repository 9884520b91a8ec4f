/* The traps that others may handle or raise: NMIs. */
#ifndef ARCH_TRAPS_H
#define ARCH_TRAPS_H

#include <arch/regs.h>

/* Every handler sees every NMI, since two can merge. With none, NMIs are logged. Context: NMI. */
struct nmi_handler {
	void (*handle)(struct pt_regs *regs);
	struct nmi_handler *next;
};

/* Once it is unregistered, no CPU is still in the handler. Context: task; may sleep. */
void nmi_register(struct nmi_handler *handler);
void nmi_unregister(struct nmi_handler *handler);

/* A registered handler that lies in a range of memory, or whose function does; or NULL. */
struct nmi_handler *nmi_handler_in(const void *start, size_t size);

/* To any CPU that is online, the caller's too. Context: any. */
void nmi_send(unsigned int cpu);

/* For a layer that sets breakpoints. It returns whether this one was its own. */
struct breakpoint_hook {
	bool (*handle)(struct pt_regs *regs); /* for the kernel's, it is __notrace */
	bool user;
};

#endif
