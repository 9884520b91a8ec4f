/*
 * The stack trace map, which gives each distinct stack a number, and the helpers that take stacks.
 *
 * Clients ask for far more entries than they use, so the slots are a bounded pool, and a stack's id
 * is its slot. A stack lies within WINDOW slots of its hash. Finding one takes no lock: a slot's
 * count is 0 while it is being written.
 */
#include "../helpers.h"
#include "lock.h"
#include <kernel/hash.h>
#include <kernel/mm.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/symbols.h>

#define POOL_SIZE_MAX (8 * MiB)
#define POOL_SHARE_OF_RAM 32
#define WINDOW 32

#define TAKE_FLAGS (BPF_F_SKIP_FIELD_MASK | BPF_F_USER_STACK)
#define STACKID_FLAGS (TAKE_FLAGS | BPF_F_FAST_STACK_CMP | BPF_F_REUSE_STACKID)

struct stack {
	u32 hash;
	u32 count; /* 0 if the slot is free */
	unsigned long frames[];
};

struct stack_map {
	struct bpf_map map;
	struct bpf_lock lock;
	char *slots;	/* write: lock */
	u32 slot_count; /* immutable */
};

static struct stack_map *stacks_of(struct bpf_map *map)
{
	return container_of(map, struct stack_map, map);
}

static size_t slot_size(const struct stack_map *stacks)
{
	return sizeof(struct stack) + stacks->map.shape.value_size;
}

static struct stack *slot_at(const struct stack_map *stacks, u32 id)
{
	return (struct stack *)(stacks->slots + id * slot_size(stacks));
}

static int stack_map_create(struct bpf_map *map)
{
	const struct bpf_map_shape *shape = &map->shape;
	struct stack_map *stacks = stacks_of(map);
	struct mem_totals memory;
	size_t pool_size;

	if (shape->key_size != sizeof(u32) || !shape->max_entries || !shape->value_size ||
	    shape->value_size % sizeof(u64) || shape->value_size > PERF_STACK_MAX * sizeof(u64))
		return -EINVAL;
	mem_get_totals(&memory);
	pool_size = min(POOL_SIZE_MAX, memory.total * PAGE_SIZE / POOL_SHARE_OF_RAM);
	stacks->slot_count = min_t(size_t, shape->max_entries, pool_size / slot_size(stacks));
	stacks->slots = kcalloc(stacks->slot_count, slot_size(stacks));
	return stacks->slots ? 0 : -ENOMEM;
}

static void stack_map_destroy(struct bpf_map *map)
{
	kfree(stacks_of(map)->slots);
}

static int stack_map_read(struct bpf_map *map, const void *key, void *value)
{
	struct stack_map *stacks = stacks_of(map);
	u32 id = *(const u32 *)key, count;

	if (id >= stacks->slot_count)
		return -ENOENT;
	memset(value, 0, map->shape.value_size);
	if (!bpf_trylock(&stacks->lock))
		return -EBUSY;
	count = slot_at(stacks, id)->count;
	memcpy(value, slot_at(stacks, id)->frames, count * sizeof(u64));
	bpf_unlock(&stacks->lock);
	return count ? 0 : -ENOENT;
}

static int stack_map_remove(struct bpf_map *map, const void *key)
{
	struct stack_map *stacks = stacks_of(map);
	u32 id = *(const u32 *)key, count;

	if (id >= stacks->slot_count)
		return id < map->shape.max_entries ? -ENOENT : -E2BIG;
	if (!bpf_trylock(&stacks->lock))
		return -EBUSY;
	count = __atomic_exchange_n(&slot_at(stacks, id)->count, 0, __ATOMIC_RELAXED);
	bpf_unlock(&stacks->lock);
	return count ? 0 : -ENOENT;
}

static int stack_map_next_key(struct bpf_map *map, const void *key, void *next)
{
	struct stack_map *stacks = stacks_of(map);
	u32 id = key && *(const u32 *)key < stacks->slot_count ? *(const u32 *)key + 1 : 0;

	while (id < stacks->slot_count && !READ_ONCE(slot_at(stacks, id)->count))
		id++;
	*(u32 *)next = id;
	return id < stacks->slot_count ? 0 : -ENOENT;
}

const struct bpf_map_ops bpf_stack_trace_ops = {
	.size = sizeof(struct stack_map),
	.create = stack_map_create,
	.destroy = stack_map_destroy,
	.read = stack_map_read,
	.remove = stack_map_remove,
	.next_key = stack_map_next_key,
};

/* A stack that has just been taken. */
struct taken {
	const unsigned long *frames; /* those that were asked for, in `all` */
	u32 count, hash;
	unsigned long all[PERF_STACK_MAX];
};

static int take_stack(struct taken *taken, const struct pt_regs *regs, u64 flags, u64 room)
{
	u32 skip = flags & BPF_F_SKIP_FIELD_MASK, count;
	u32 capacity = min_t(u64, skip + room, PERF_STACK_MAX);

	if (flags & BPF_F_USER_STACK)
		count = stack_trace_save_user(taken->all, capacity);
	else if (regs)
		count = stack_trace_save(regs, taken->all, capacity);
	else
		count = stack_trace_save_probed(taken->all, NULL, capacity);
	if (count < skip)
		return -EFAULT;
	taken->frames = taken->all + skip;
	taken->count = count - skip;
	return 0;
}

static u32 hash_of(const struct taken *taken)
{
	u64 hash = 0;

	for (u32 i = 0; i < taken->count; i++)
		hash = (hash ^ hash >> 32 ^ taken->frames[i]) * GOLDEN_RATIO;
	return hash >> 32;
}

static bool holds(const struct stack *slot, const struct taken *taken)
{
	return __atomic_load_n(&slot->count, __ATOMIC_ACQUIRE) == taken->count &&
	       slot->hash == taken->hash &&
	       !memcmp(slot->frames, taken->frames, taken->count * sizeof(u64));
}

static bool is_free(const struct stack *slot, const struct taken *taken __maybe_unused)
{
	return !slot->count;
}

/* Gives the first slot in the stack's window that fits, or -EEXIST. */
static long search(const struct stack_map *stacks, const struct taken *taken,
		   bool (*fits)(const struct stack *slot, const struct taken *taken))
{
	for (u64 step = 0; step < min_t(u32, WINDOW, stacks->slot_count); step++) {
		u32 id = (taken->hash + step) % stacks->slot_count;

		if (fits(slot_at(stacks, id), taken))
			return id;
	}
	return -EEXIST;
}

static long insert_locked(struct stack_map *stacks, const struct taken *taken, bool may_replace)
{
	long id = search(stacks, taken, holds);
	struct stack *slot;

	if (id >= 0)
		return id;
	id = search(stacks, taken, is_free);
	if (id < 0 && may_replace)
		id = taken->hash % stacks->slot_count;
	if (id < 0)
		return id;
	slot = slot_at(stacks, id);
	__atomic_store_n(&slot->count, 0, __ATOMIC_SEQ_CST);
	slot->hash = taken->hash;
	memcpy(slot->frames, taken->frames, taken->count * sizeof(u64));
	__atomic_store_n(&slot->count, taken->count, __ATOMIC_RELEASE);
	return id;
}

long bpf_get_stackid(const struct pt_regs *regs, struct bpf_map_shape *shape, u64 flags)
{
	struct stack_map *stacks = stacks_of(bpf_map_of((u64)shape));
	struct taken taken;
	long id;

	if (flags & ~(u64)STACKID_FLAGS)
		return -EINVAL;
	if (take_stack(&taken, regs, flags, shape->value_size / sizeof(u64)) || !taken.count)
		return -EFAULT;
	taken.hash = hash_of(&taken);
	id = search(stacks, &taken, holds);
	if (id >= 0)
		return id;
	if (!bpf_trylock(&stacks->lock))
		return -EBUSY;
	id = insert_locked(stacks, &taken, flags & BPF_F_REUSE_STACKID);
	bpf_unlock(&stacks->lock);
	return id;
}

long bpf_get_stack(const struct pt_regs *regs, void *buffer, u64 size, u64 flags)
{
	struct taken taken;

	memset(buffer, 0, size);
	if ((flags & ~(u64)TAKE_FLAGS) || size % sizeof(u64))
		return -EINVAL;
	if (take_stack(&taken, regs, flags, size / sizeof(u64)))
		return -EFAULT;
	memcpy(buffer, taken.frames, taken.count * sizeof(u64));
	return (long)(taken.count * sizeof(u64));
}
