/*
 * The table of functions, and its clients.
 *
 * With one client the trampoline calls it directly, since only what it wants is patched. With
 * several it calls `everyone`, which looks the function up. Any change goes through that state.
 */
#include "internal.h"

struct ftrace_table *ftrace_tables;
struct ftrace_client *ftrace_clients[FTRACE_CLIENTS_MAX];
bool ftrace_enabled = true;

static uint32_t started; /* control: a bit for each client */
static unsigned waiters; /* control: the clients that have a `leave` */

TRACE_NOTRACE struct ftrace_function *ftrace_find(uintptr_t entry, struct ftrace_table **found)
{
	for (struct ftrace_table *table = trace_acquire(ftrace_tables); table;
	     table = trace_acquire(table->next)) {
		struct ftrace_function *first = table->functions;

		for (size_t count = table->count; count > 1; count -= count / 2)
			first += first[count / 2].entry <= entry ? count / 2 : 0;
		if (first->entry == entry) {
			if (found)
				*found = table;
			return first;
		}
	}
	return NULL;
}

static TRACE_NOTRACE void enter_each(uintptr_t entry, uintptr_t *slot, struct ftrace_client *unused)
{
	const struct ftrace_function *function = ftrace_find(entry, NULL);
	uint32_t clients = function ? trace_acquire(function->clients) : 0;

	(void)unused;
	for (struct ftrace_client **each = ftrace_clients; clients; clients >>= 1, each++) {
		if (clients & 1)
			trace_load((*each)->enter)(entry, slot, *each);
	}
}

static struct ftrace_client everyone = { .enter = enter_each };
struct ftrace_client *ftrace_target = &everyone, *ftrace_inner = &everyone;
static struct ftrace_client *outer; /* control */

static void aim_at(struct ftrace_client *client)
{
	trace_publish(ftrace_inner, client);
	trace_publish(ftrace_target, outer ?: client);
}

void ftrace_wrap(struct ftrace_client *wrapper)
{
	if (outer == wrapper)
		return;
	outer = wrapper;
	aim_at(ftrace_inner);
	trace_port_wait_for_probes();
}

void ftrace_update(void)
{
	uint32_t asked = ftrace_enabled ? started : 0;
	unsigned last = 0;

	if (ftrace_inner != &everyone) {
		aim_at(&everyone);
		trace_port_wait_for_probes();
	}
	ftrace_for_each(function, table) {
		uint32_t clients = 0;

		for (unsigned i = 0; i < FTRACE_CLIENTS_MAX && asked >> i; i++) {
			if (asked >> i & 1)
				clients |= (uint32_t)ftrace_clients[i]->wants(ftrace_clients[i],
									      function->entry)
					   << i;
		}
		trace_publish(function->clients, clients);
	}
	trace_port_patch_entries();
	while (asked >> last > 1)
		last++;
	if (asked == 1u << last)
		aim_at(ftrace_clients[last]);
	trace_port_wait_for_probes();
}

int ftrace_prepare(struct ftrace_client *client)
{
	static uint32_t rounds;
	unsigned number = 0;
	int err;

	while (number < FTRACE_CLIENTS_MAX && ftrace_clients[number])
		number++;
	if (number == FTRACE_CLIENTS_MAX)
		return -TRACE_EBUSY;
	err = client->leave && !waiters ? trace_port_need_returns(true) : 0;
	if (err)
		return err;
	waiters += client->leave != NULL;
	/* A task may sleep on a stopped client's frame for long, which no later one may mistake. */
	rounds = rounds % (UINT32_MAX / FTRACE_CLIENTS_MAX) + 1;
	client->serial = rounds * FTRACE_CLIENTS_MAX + number;
	trace_publish(ftrace_clients[number], client);
	return 0;
}

void ftrace_start(struct ftrace_client *client)
{
	started |= 1u << client->serial % FTRACE_CLIENTS_MAX;
	ftrace_update();
}

void ftrace_stop(struct ftrace_client *client)
{
	unsigned number = client->serial % FTRACE_CLIENTS_MAX;

	started &= ~(1u << number);
	ftrace_update();
	trace_publish(ftrace_clients[number], NULL);
	trace_port_wait_for_probes();
	client->serial = 0;
	if (client->leave && !--waiters)
		trace_port_need_returns(false);
}

/* A module's symbols come after its image, so names are looked up when they are first needed. */
const char *ftrace_name(struct ftrace_table *table, struct ftrace_function *function)
{
	struct trace_symbol symbol;

	if (!function->name && trace_port_symbol_at(function->entry, &symbol)) {
		function->name = symbol.name;
		table->module = symbol.module;
	}
	return function->name ?: "?";
}

void ftrace_show_function(struct trace_text *text, struct ftrace_table *table,
			  struct ftrace_function *function)
{
	trace_puts(text, ftrace_name(table, function));
	if (table->module)
		trace_printf(text, " [%s]", table->module);
}

/* A Shell sort: a linker leaves the list almost in order. */
static void sort_entries(struct ftrace_function *functions, size_t count)
{
	for (size_t gap = count; gap > 1;) {
		gap = gap / 4 | 1;
		for (size_t next = gap, at; next < count; next++) {
			uintptr_t entry = functions[next].entry;

			for (at = next; at >= gap && functions[at - gap].entry > entry; at -= gap)
				functions[at].entry = functions[at - gap].entry;
			functions[at].entry = entry;
		}
	}
}

static struct ftrace_table **link_to(const struct trace_image *image)
{
	struct ftrace_table **link = &ftrace_tables;

	while (*link && (*link)->image != image)
		link = &(*link)->next;
	return link;
}

int ftrace_image_add(const struct trace_image *image)
{
	const char *entries = image->sections.entries;
	size_t count = (size_t)(image->sections.entries_end - entries) / sizeof(uintptr_t);
	struct ftrace_table *table;
	int err = 0;

	if (!count)
		return 0;
	table = trace_port_alloc(sizeof(*table) + count * sizeof(*table->functions));
	if (!table)
		return -TRACE_ENOMEM;
	table->image = image;
	table->count = count;
	for (size_t i = 0; i < count; i++)
		__builtin_memcpy(&table->functions[i].entry, entries + i * sizeof(uintptr_t),
				 sizeof(uintptr_t));
	sort_entries(table->functions, count);
#ifdef TRACE_PORT_ENTRIES
	err = trace_port_prepare_entries(table);
#endif
	err = err ?: ftrace_profile_add(table);
	if (err || !table->count) {
		trace_port_free(table->stats);
		trace_port_free(table);
		return err;
	}
	trace_publish(*link_to(NULL), table);
	if (started)
		ftrace_update();
	return 0;
}

/* Its code will not run again, and needs no patching. */
void ftrace_image_remove(const struct trace_image *image)
{
	struct ftrace_table **link = link_to(image), *table = *link;

	if (!table)
		return;
	trace_publish(*link, table->next);
	ftrace_sets_forget(table);
	ftrace_commands_release(NULL);
	trace_port_wait_for_probes();
	trace_port_free(table->stats);
	trace_port_free(table);
}
