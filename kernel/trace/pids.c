/* The pid lists. A list's bits change atomically, and the list is freed after a wait for probes. */
#include "binding_internal.h"
#include "record_internal.h"
#include <trace/pids.h>

#define WORD_BITS 32

struct trace_pids {
	uint32_t bits[TRACE_PID_LIMIT / WORD_BITS];
};

static bool is_listed(const struct trace_pids *pids, int32_t pid)
{
	return pid >= 0 && pid < TRACE_PID_LIMIT &&
	       trace_load(pids->bits[pid / WORD_BITS]) >> pid % WORD_BITS & 1;
}

static void set_listed(struct trace_pids *pids, int32_t pid, bool listed)
{
	if (pid < 0 || pid >= TRACE_PID_LIMIT)
		return;
	if (listed)
		trace_fetch(or, pids->bits[pid / WORD_BITS], 1u << pid % WORD_BITS,
			    __ATOMIC_RELAXED);
	else
		trace_fetch(and, pids->bits[pid / WORD_BITS], ~(1u << pid % WORD_BITS),
			    __ATOMIC_RELAXED);
}

TRACE_NOTRACE bool trace_pid_passes(const struct trace_instance *instance,
				    enum trace_pid_list first, int32_t pid)
{
	const struct trace_pids *only = trace_acquire(instance->pids[first]);
	const struct trace_pids *never = trace_acquire(instance->pids[first + 1]);

	return (!only || is_listed(only, pid)) && !(never && is_listed(never, pid));
}

bool trace_pids_allow(const struct trace_binding *binding, const struct trace_entry *entry)
{
	uint16_t offset = binding->event->other_pid;

	return trace_pid_passes(binding->instance, TRACE_PIDS_ONLY, entry->pid) ||
	       (offset && trace_pid_passes(binding->instance, TRACE_PIDS_ONLY,
					   *(const int32_t *)((const char *)entry + offset)));
}

static void set_list(struct trace_instance *instance, enum trace_pid_list list,
		     struct trace_pids *pids)
{
	trace_publish(instance->pids[list], pids);
	trace_bindings_update(instance);
}

/* Adds each pid in the text to the list. With a NULL list, only checks the text. */
static int add_each(struct trace_pids *pids, struct trace_span text, struct trace_error *error)
{
	struct trace_span word;
	uint64_t pid;

	while (trace_take_word(&text, &word)) {
		if (trace_parse_number(word, 0, &pid, error))
			return trace_refuse(error, error->at, "Expected pids, separated by spaces");
		if (pid >= TRACE_PID_LIMIT)
			return trace_refuse(error, word.at, "No pid is this large");
		if (pids)
			set_listed(pids, (int32_t)pid, true);
	}
	return 0;
}

int trace_pids_add(struct trace_instance *instance, enum trace_pid_list list,
		   struct trace_span text, struct trace_error *error)
{
	struct trace_pids *pids = instance->pids[list];
	int err = add_each(NULL, text, error);

	if (err || trace_span_empty(trace_trim(text)))
		return err;
	if (!pids)
		pids = trace_port_alloc(sizeof(*pids));
	if (!pids)
		return -TRACE_ENOMEM;
	add_each(pids, text, error);
	set_list(instance, list, pids);
	return 0;
}

void trace_pids_clear(struct trace_instance *instance, enum trace_pid_list list)
{
	struct trace_pids *pids = instance->pids[list];

	if (pids) {
		set_list(instance, list, NULL);
		trace_port_free(pids);
	}
}

void trace_pids_show(struct trace_text *text, const struct trace_instance *instance,
		     enum trace_pid_list list)
{
	for (int32_t pid = 0; instance->pids[list] && pid < TRACE_PID_LIMIT; pid++) {
		if (is_listed(instance->pids[list], pid))
			trace_printf(text, "%d\n", pid);
	}
}

/* In every list that follows forks and has `listed`, adds `pid` or removes it. */
static void follow(int32_t listed, int32_t pid, bool add)
{
	trace_port_probe_enter();
	for (struct trace_instance *instance = trace_acquire(trace_instances); instance;
	     instance = trace_acquire(instance->next)) {
		for (int list = 0; list < TRACE_PID_LISTS; list++) {
			struct trace_pids *pids = trace_acquire(instance->pids[list]);
			enum trace_option follows = list < TRACE_PIDS_FUNCTION_ONLY
							    ? TRACE_OPTION_EVENT_FORK
							    : TRACE_OPTION_FUNCTION_FORK;

			if (pids && trace_has_option(instance, follows) && is_listed(pids, listed))
				set_listed(pids, pid, add);
		}
	}
	trace_port_probe_leave();
}

void trace_pids_forked(int32_t parent, int32_t child)
{
	follow(parent, child, true);
}

void trace_pids_freed(int32_t pid)
{
	follow(pid, pid, false);
}
