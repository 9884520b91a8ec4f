/* Adding and removing the symbols of code that is loaded at run time. */
#include <kernel/sched.h>
#include <kernel/symbols.h>

static struct symbol_set **link_to(const struct symbol_set *set)
{
	struct symbol_set **link = &kernel_symbols.next;

	while (*link != set)
		link = &(*link)->next;
	return link;
}

void symbols_add(struct symbol_set *set)
{
	set->next = NULL;
	trace_publish(*link_to(NULL), set);
}

void symbols_remove(struct symbol_set *set)
{
	trace_publish(*link_to(set), set->next);
	synchronize_rcu();
}
