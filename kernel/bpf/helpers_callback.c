/* The helpers that call one of the program's functions until it gives other than 0. */
#include "helpers.h"
#include <kernel/smp.h>
#include <uapi/errno.h>

/* Calls that nest share this, or their counts would multiply without useful bound. */
#define TURNS_MAX (1U << 23)

static struct budget {
	u32 depth __aligned(64); /* an interrupt leaves it as it found it */
	u32 turns;		 /* since it was 0 */
} budgets[MAX_CPUS];

static struct bpf_walk begin(bpf_helper_function *callback, u64 word)
{
	struct budget *budget = &budgets[cpu_id()];

	if (!budget->depth++)
		budget->turns = 0;
	return (struct bpf_walk){ callback, word, 0 };
}

static bool take_turn(struct bpf_walk *walk)
{
	struct budget *budget = &budgets[cpu_id()];

	if (budget->turns >= TURNS_MAX) {
		walk->result = -E2BIG;
		return false;
	}
	budget->turns++;
	walk->result++;
	return true;
}

static long end(const struct bpf_walk *walk)
{
	budgets[cpu_id()].depth--;
	return walk->result;
}

long bpf_loop(u32 count, bpf_helper_function *callback, u64 word, u64 flags)
{
	struct bpf_walk walk;

	if (flags || count > TURNS_MAX)
		return flags ? -EINVAL : -E2BIG;
	walk = begin(callback, word);
	for (u32 index = 0; index < count && take_turn(&walk); index++) {
		if (callback(index, word, 0, 0, 0))
			break;
	}
	return end(&walk);
}

bool bpf_walk_visit(struct bpf_walk *walk, struct bpf_map *map, const void *key, void *value)
{
	return take_turn(walk) &&
	       !walk->callback((u64)&map->shape, (u64)key, (u64)value, walk->word, 0);
}

long bpf_for_each_map_elem(u64 shape, bpf_helper_function *callback, u64 word, u64 flags)
{
	struct bpf_map *map = bpf_map_of(shape);
	struct bpf_walk walk;

	if (flags)
		return -EINVAL;
	walk = begin(callback, word);
	map->ops->walk(map, &walk);
	return end(&walk);
}
