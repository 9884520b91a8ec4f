/* Adding and removing the handlers of non-maskable interrupts. */
#include "x86.h"

#include <arch/traps.h>
#include <kernel/mutex.h>
#include <kernel/sched.h>

static DEFINE_MUTEX(nmi_mutex); /* held to change nmi_handlers */

void nmi_register(struct nmi_handler *handler)
{
	mutex_lock(&nmi_mutex);
	handler->next = nmi_handlers;
	__atomic_store_n(&nmi_handlers, handler, __ATOMIC_RELEASE);
	mutex_unlock(&nmi_mutex);
}

/* The handler keeps its `next`, so a CPU that is in it still finds the rest. */
void nmi_unregister(struct nmi_handler *handler)
{
	struct nmi_handler **link = &nmi_handlers;

	mutex_lock(&nmi_mutex);
	while (*link && *link != handler)
		link = &(*link)->next;
	if (*link)
		__atomic_store_n(link, handler->next, __ATOMIC_RELEASE);
	mutex_unlock(&nmi_mutex);
	synchronize_rcu();
}

struct nmi_handler *nmi_handler_in(const void *start, size_t size)
{
	struct nmi_handler *handler;

	mutex_lock(&nmi_mutex);
	for (handler = nmi_handlers; handler; handler = handler->next) {
		if (lies_in(handler, start, size) || lies_in(handler->handle, start, size))
			break;
	}
	mutex_unlock(&nmi_mutex);
	return handler;
}
