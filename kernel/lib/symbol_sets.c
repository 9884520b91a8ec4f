/* Adding and removing the symbols of code that is loaded at run time. */
#include <kernel/hostdata.h>
#include <kernel/sched.h>
#include <kernel/string.h>
#include <kernel/symbols.h>
#include <trace/ring_read.h>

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

/* As many lines as fit, each with the address, the letter, the name and the module. */
static long fill_with_symbols(void *bytes, void *context)
{
	const struct symbol_set *set = context;
	size_t length = 0;

	for (const struct symbol *each = set->symbols; each < set->symbols + set->count; each++) {
		size_t line = snprintf((char *)bytes + length, HOSTDATA_FRAME_MAX - length,
				       "%lx %c %s %s\n", each->address, each->type,
				       set->names + each->name_offset, set->module);

		if (line >= HOSTDATA_FRAME_MAX - length)
			break;
		length += line;
	}
	return (long)length;
}

void symbols_remove(struct symbol_set *set)
{
	/* A recording keeps addresses in this code, and reads symbols from RAM only at its end. */
	if (ring_follower)
		hostdata_send(HOSTDATA_SYMBOLS, fill_with_symbols, set);
	trace_publish(*link_to(set), set->next);
	synchronize_rcu();
}
