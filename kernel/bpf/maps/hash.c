/*
 * Hashes, also per-CPU and LRU ones: chains of elements from a pool that lives as long as the map.
 *
 * Changes take the map's lock, and each alters a chain by one store, so a chain is whole at every
 * instant and an NMI can search it. Searches take no lock. An element may leave its chain under a
 * searcher and be used again, so a bucket has a sequence count, which a removal increments: after
 * the unlinking, and before the element is touched. A search that finds the count unchanged saw
 * only that chain, and stable keys. Otherwise it retries, which happens only when another change
 * has completed.
 *
 * A pointer to a deleted value stays within the pool's values, which hold nothing of the map's own.
 * Elements are reused oldest first, so that it stays unchanged for as long as possible.
 *
 * A full LRU hash makes room by the clock algorithm, so that a look-up still takes no lock: a use
 * gives an element credit, and a hand that goes round the pool takes it away.
 */
#include "../map.h"
#include "lock.h"
#include <kernel/hash.h>
#include <kernel/random.h>
#include <kernel/slab.h>
#include <kernel/smp.h>
#include <kernel/string.h>
#include <kernel/task.h>

#define ENTRIES_MAX BIT(31)
#define ELEMENT_SIZE_MAX (4 * MiB)
#define WORD sizeof(u64)

#define CREDIT_NEW 1
#define CREDIT_USED 2
#define SWEEP_MAX 64 /* elements that one eviction looks at */

struct element {
	struct element *next; /* in its chain, or among the free */
	char *value;	      /* CPU 0's; the same for every use of the element */
	char key[];
};

/* The last word of an LRU hash's element. */
struct usage_mark {
	bool in_chain; /* lock */
	u8 credit;     /* anyone; only a hint */
};

struct bucket {
	struct element *first;
	u64 sequence;
};

struct hash {
	struct bpf_map map;

	/* Immutable. What they point to: write: lock; read: anyone, as above. */
	struct bucket *buckets;
	unsigned int shift; /* leaves a bucket's number of a 64-bit hash */
	u64 seed;
	char *elements, *values;
	size_t element_size, pool_size;
	struct bpf_values layout;
	bool evicts;

	struct bpf_lock lock; /* guards what follows */
	char *key; /* of the update: the caller's may be in a value that another CPU is changing */
	u32 count;
	size_t touched; /* the elements from here on have never been used */
	struct element *free, **free_end;
	size_t hand; /* the next element that an eviction looks at */
};

static struct hash *hash_of(struct bpf_map *map)
{
	return container_of(map, struct hash, map);
}

static size_t bucket_count(const struct hash *hash)
{
	return BIT(64 - hash->shift);
}

static struct element *element_at(const struct hash *hash, size_t index)
{
	return (struct element *)(hash->elements + index * hash->element_size);
}

static struct usage_mark *mark_of(const struct hash *hash, struct element *element)
{
	return (struct usage_mark *)((char *)element + hash->element_size - WORD);
}

static int hash_create(struct bpf_map *map)
{
	struct bpf_map_shape *shape = &map->shape;
	struct hash *hash = hash_of(map);
	size_t buckets_size, elements_size;

	if (!shape->key_size || !shape->value_size || !shape->max_entries)
		return -EINVAL;
	if ((u64)shape->key_size + shape->value_size >= ELEMENT_SIZE_MAX ||
	    (map->ops->per_cpu && shape->value_size > BPF_PER_CPU_VALUE_MAX) ||
	    shape->max_entries > ENTRIES_MAX)
		return -E2BIG;

	/* The spare elements let a full map replace a value. */
	hash->pool_size = (size_t)shape->max_entries + cpu_count;
	hash->element_size = sizeof(struct element) + ALIGN_UP(shape->key_size, WORD) +
			     (hash->evicts ? WORD : 0);
	hash->layout = bpf_values_layout(map, hash->pool_size);
	shape->cpu_stride = hash->layout.cpu_stride;
	hash->shift = __builtin_clzl((shape->max_entries - 1) | 1);
	hash->free_end = &hash->free;
	random_bytes(&hash->seed, sizeof(hash->seed));

	/* One block, so that too large a map is refused before any of it is allocated. */
	buckets_size = bucket_count(hash) * sizeof(struct bucket);
	elements_size = hash->pool_size * hash->element_size;
	hash->values = kzalloc(hash->layout.size + buckets_size + elements_size + shape->key_size);
	if (!hash->values)
		return -ENOMEM;
	hash->buckets = (struct bucket *)(hash->values + hash->layout.size);
	hash->elements = (char *)hash->buckets + buckets_size;
	hash->key = hash->elements + elements_size;
	return 0;
}

static int lru_create(struct bpf_map *map)
{
	hash_of(map)->evicts = true;
	return hash_create(map);
}

static void hash_destroy(struct bpf_map *map)
{
	kfree(hash_of(map)->values);
}

/* A key is taken as whole words, and then this: its last bytes, which may overlap them. */
static __always_inline u64 last_word(const char *key, size_t size)
{
	u64 word = 0;

	if (size >= WORD)
		return *(const u64 *)(key + size - WORD);
	if (size == sizeof(u32))
		return *(const u32 *)key;
	while (size--)
		word = word << 8 | (u8)key[size];
	return word;
}

static __always_inline struct bucket *bucket_of(const struct hash *hash, const char *key,
						size_t size)
{
	u64 sum = hash->seed;

	for (size_t at = 0; at + WORD < size; at += WORD) {
		sum = (sum ^ *(const u64 *)(key + at)) * GOLDEN_RATIO;
		sum ^= sum >> 32;
	}
	return &hash->buckets[(sum ^ last_word(key, size)) * GOLDEN_RATIO >> hash->shift];
}

static __always_inline bool same_key(const char *a, const char *b, size_t size)
{
	for (size_t at = 0; at + WORD < size; at += WORD) {
		if (*(const u64 *)(a + at) != *(const u64 *)(b + at))
			return false;
	}
	return last_word(a, size) == last_word(b, size);
}

static __always_inline u64 begin_reading(const struct bucket *bucket)
{
	return __atomic_load_n(&bucket->sequence, __ATOMIC_ACQUIRE);
}

/* Whether what has been read of the bucket's chain since begin_reading() can be trusted. */
static __always_inline bool is_unchanged(const struct bucket *bucket, u64 sequence)
{
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return likely(READ_ONCE(bucket->sequence) == sequence);
}

static __always_inline struct element *follow(struct element *const *link)
{
	return __atomic_load_n(link, __ATOMIC_ACQUIRE);
}

/* Gives the key's element or NULL, as of the count that it leaves in `sequence`. */
static __always_inline struct element *search(const struct bucket *bucket, const void *key,
					      size_t size, u64 *sequence)
{
	struct element *element;

	do {
		*sequence = begin_reading(bucket);
		element = follow(&bucket->first);
		while (element && !same_key(element->key, key, size) &&
		       is_unchanged(bucket, *sequence))
			element = follow(&element->next);
	} while (!is_unchanged(bucket, *sequence));
	return element;
}

static __always_inline void *lookup_sized(const struct hash *hash, const void *key, size_t size)
{
	u64 sequence;
	struct element *element = search(bucket_of(hash, key, size), key, size, &sequence);

	return element ? element->value + cpu_id() * hash->layout.cpu_stride : NULL;
}

static __noinline void *lookup_any(const struct hash *hash, const void *key)
{
	return lookup_sized(hash, key, hash->map.shape.key_size);
}

/* The commonest sizes get code without loops over the key. */
static void *hash_lookup(struct bpf_map *map, const void *key)
{
	if (map->shape.key_size == sizeof(u64))
		return lookup_sized(hash_of(map), key, sizeof(u64));
	if (map->shape.key_size == sizeof(u32))
		return lookup_sized(hash_of(map), key, sizeof(u32));
	return lookup_any(hash_of(map), key);
}

static void *lru_lookup(struct bpf_map *map, const void *key)
{
	const struct hash *hash = hash_of(map);
	size_t size = map->shape.key_size;
	u64 sequence;
	struct element *element = search(bucket_of(hash, key, size), key, size, &sequence);

	if (!element)
		return NULL;
	if (READ_ONCE(mark_of(hash, element)->credit) != CREDIT_USED)
		WRITE_ONCE(mark_of(hash, element)->credit, CREDIT_USED);
	return element->value + cpu_id() * hash->layout.cpu_stride;
}

static int hash_read(struct bpf_map *map, const void *key, void *buffer)
{
	struct hash *hash = hash_of(map);
	const struct bucket *bucket = bucket_of(hash, key, map->shape.key_size);

	do {
		u64 sequence;
		struct element *element = search(bucket, key, map->shape.key_size, &sequence);

		if (!element)
			return -ENOENT;
		bpf_values_read(map, buffer, element->value, hash->layout.cpu_stride);
		if (is_unchanged(bucket, sequence))
			return 0;
	} while (!fatal_signal_pending());
	return -EINTR;
}

/* Copies the key that follows `key` in a chain, or its first. Gives 1 if there is one, 0 at the
 * chain's end, and -ENOENT if `key` is not there. */
static int next_in_chain(const struct bucket *bucket, const void *key, size_t size, void *next)
{
	struct element *element;
	u64 sequence;

	do {
		sequence = begin_reading(bucket);
		element = key ? search(bucket, key, size, &sequence) : NULL;
		if (key && !element)
			return -ENOENT;
		element = follow(key ? &element->next : &bucket->first);
		if (element)
			memcpy(next, element->key, size);
	} while (!is_unchanged(bucket, sequence));
	return element != NULL;
}

/*
 * Keys never change their order, so a walk meets every one that stays. After a key that is not
 * there comes the first: clients start their walks so.
 */
static int hash_next_key(struct bpf_map *map, const void *key, void *next)
{
	struct hash *hash = hash_of(map);
	const struct bucket *bucket = hash->buckets, *end = bucket + bucket_count(hash);
	size_t size = map->shape.key_size;

	if (key) {
		const struct bucket *home = bucket_of(hash, key, size);
		int found = next_in_chain(home, key, size, next);

		if (found > 0)
			return 0;
		if (!found)
			bucket = home + 1;
	}
	for (; bucket < end; bucket++) {
		if (follow(&bucket->first) && next_in_chain(bucket, NULL, size, next))
			return 0;
	}
	return -ENOENT;
}

static bool is_in_chain(const struct bucket *bucket, const struct element *wanted)
{
	struct element *element;
	u64 sequence;

	do {
		sequence = begin_reading(bucket);
		element = follow(&bucket->first);
		while (element && element != wanted && is_unchanged(bucket, sequence))
			element = follow(&element->next);
	} while (!is_unchanged(bucket, sequence));
	return element;
}

/*
 * A callback may delete or replace its own element, or any other. Only if both that one and the
 * next leave their chain is the rest of the chain missed.
 */
static void hash_walk(struct bpf_map *map, struct bpf_walk *walk)
{
	struct hash *hash = hash_of(map);
	size_t of_cpu = cpu_id() * hash->layout.cpu_stride;

	for (size_t i = 0; i < bucket_count(hash); i++) {
		const struct bucket *bucket = &hash->buckets[i];
		struct element *element = follow(&bucket->first);

		while (element) {
			struct element *next = follow(&element->next);

			if (!bpf_walk_visit(walk, map, element->key, element->value + of_cpu))
				return;
			if (next && !is_in_chain(bucket, next))
				next = is_in_chain(bucket, element) ? follow(&element->next) : NULL;
			element = next;
		}
	}
}

/* The link to the key's element, or the empty one that ends its chain. Context: lock held. */
static struct element **link_to(struct bucket *bucket, const void *key, size_t size)
{
	struct element **link = &bucket->first;

	while (*link && !same_key((*link)->key, key, size))
		link = &(*link)->next;
	return link;
}

/* The pool is larger than the map, so there always is one. Context: lock held. */
static struct element *allocate(struct hash *hash)
{
	struct element *element = hash->free;

	if (hash->touched < hash->pool_size) {
		element = element_at(hash, hash->touched);
		element->value = hash->values + hash->touched++ * hash->layout.stride;
		return element;
	}
	hash->free = element->next;
	if (!hash->free)
		hash->free_end = &hash->free;
	return element;
}

/* Makes `link` lead to `successor`, and frees the element that it led to. Context: lock held. */
static void unlink_element(struct hash *hash, struct bucket *bucket, struct element **link,
			   struct element *successor)
{
	struct element *element = *link;

	__atomic_store_n(link, successor, __ATOMIC_RELEASE);
	__atomic_store_n(&bucket->sequence, bucket->sequence + 1, __ATOMIC_RELEASE);
	__atomic_thread_fence(__ATOMIC_RELEASE);
	WRITE_ONCE(element->next, NULL);
	*hash->free_end = element;
	hash->free_end = &element->next;
	if (hash->evicts)
		mark_of(hash, element)->in_chain = false;
}

/* The first with no credit, or else the one that had least. Context: lock held, the map full. */
static struct element *choose_victim(struct hash *hash)
{
	struct element *victim = NULL;
	unsigned int least = UINT_MAX;

	for (unsigned int seen = 0; least && seen < min_t(u32, hash->count, SWEEP_MAX);) {
		struct element *element = element_at(hash, hash->hand);
		struct usage_mark *mark = mark_of(hash, element);
		u8 credit = READ_ONCE(mark->credit);

		hash->hand = (hash->hand + 1) % hash->pool_size;
		if (!mark->in_chain)
			continue;
		seen++;
		WRITE_ONCE(mark->credit, credit ? credit - 1 : 0);
		if (credit < least) {
			least = credit;
			victim = element;
		}
	}
	return victim;
}

static void evict(struct hash *hash)
{
	struct element *victim = choose_victim(hash);
	size_t size = hash->map.shape.key_size;
	struct bucket *bucket = bucket_of(hash, victim->key, size);

	unlink_element(hash, bucket, link_to(bucket, victim->key, size), victim->next);
	hash->count--;
}

struct update {
	const void *key, *value;
	u64 flags;
	bool every_cpu; /* a command's buffer, rather than this CPU's value */
};

static void set_value(struct hash *hash, struct element *element, const struct update *update)
{
	if (update->every_cpu)
		bpf_values_write(&hash->map, element->value, hash->layout.cpu_stride,
				 update->value);
	else
		memmove(element->value + cpu_id() * hash->layout.cpu_stride, update->value,
			hash->map.shape.value_size);
}

static struct element *make_element(struct hash *hash, const struct update *update,
				    struct element *next)
{
	struct element *element = allocate(hash);

	WRITE_ONCE(element->next, next);
	memcpy(element->key, hash->key, hash->map.shape.key_size);
	if (hash->evicts)
		*mark_of(hash, element) = (struct usage_mark){ true, CREDIT_NEW };
	set_value(hash, element, update);
	if (hash->layout.cpu_stride && !update->every_cpu) {
		for_each_cpu(cpu) {
			if (cpu != cpu_id())
				memset(element->value + cpu * hash->layout.cpu_stride, 0,
				       hash->layout.stride);
		}
	}
	return element;
}

static int update_locked(struct hash *hash, const struct update *update)
{
	const struct bpf_map_shape *shape = &hash->map.shape;
	const void *key = memcpy(hash->key, update->key, shape->key_size);
	struct bucket *bucket = bucket_of(hash, key, shape->key_size);
	struct element **link = link_to(bucket, key, shape->key_size);

	if (update->flags == (*link ? BPF_NOEXIST : BPF_EXIST))
		return *link ? -EEXIST : -ENOENT;
	if (!*link) {
		if (hash->count == shape->max_entries) {
			if (!hash->evicts)
				return -E2BIG;
			evict(hash);
			link = link_to(bucket, key, shape->key_size);
		}
		hash->count++;
		__atomic_store_n(link, make_element(hash, update, NULL), __ATOMIC_RELEASE);
		return 0;
	}
	if (hash->layout.cpu_stride || shape->value_size == WORD) {
		set_value(hash, *link, update);
	} else {
		/*
		 * Replace the element: this value takes several stores, and no reader may see half.
		 */
		unlink_element(hash, bucket, link, make_element(hash, update, (*link)->next));
	}
	if (hash->evicts)
		WRITE_ONCE(mark_of(hash, *link)->credit, CREDIT_USED);
	return 0;
}

static int apply(struct hash *hash, const struct update *update)
{
	int err;

	if (update->flags > BPF_EXIST)
		return -EINVAL;
	if (!bpf_trylock(&hash->lock))
		return -EBUSY;
	err = update_locked(hash, update);
	bpf_unlock(&hash->lock);
	return err;
}

static long hash_update(struct bpf_map *map, const void *key, const void *value, u64 flags)
{
	return apply(hash_of(map), &(struct update){ key, value, flags, false });
}

static int hash_write(struct bpf_map *map, const void *key, const void *buffer, u64 flags)
{
	return apply(hash_of(map), &(struct update){ key, buffer, flags, true });
}

/* `buffer` may be NULL. */
static int hash_take(struct bpf_map *map, const void *key, void *buffer)
{
	struct hash *hash = hash_of(map);
	struct bucket *bucket = bucket_of(hash, key, map->shape.key_size);
	struct element **link, *element;

	if (!bpf_trylock(&hash->lock))
		return -EBUSY;
	link = link_to(bucket, key, map->shape.key_size);
	element = *link;
	if (element) {
		unlink_element(hash, bucket, link, element->next);
		hash->count--;
		if (buffer)
			bpf_values_read(map, buffer, element->value, hash->layout.cpu_stride);
	}
	bpf_unlock(&hash->lock);
	return element ? 0 : -ENOENT;
}

static int hash_remove(struct bpf_map *map, const void *key)
{
	return hash_take(map, key, NULL);
}

static long hash_delete(struct bpf_map *map, const void *key)
{
	return hash_take(map, key, NULL);
}

/* Context: lock held. */
static long gather_chain(struct hash *hash, struct bucket *bucket, const struct bpf_batch *batch)
{
	const struct bpf_map *map = &hash->map;
	u32 count = 0;

	for (struct element *element = bucket->first; element; element = element->next, count++) {
		if (count == batch->room)
			return -ENOSPC;
		memcpy(batch->keys + (size_t)count * map->shape.key_size, element->key,
		       map->shape.key_size);
		bpf_values_read(map, batch->values + count * bpf_values_size(map), element->value,
				hash->layout.cpu_stride);
	}
	for (; batch->removes && bucket->first; hash->count--)
		unlink_element(hash, bucket, &bucket->first, bucket->first->next);
	return count;
}

/* A group is a chain, so a walk meets once every key that stays, whatever else changes. */
static long hash_gather(struct bpf_map *map, struct bpf_batch *batch)
{
	struct hash *hash = hash_of(map);
	long count;

	while (batch->position < bucket_count(hash) &&
	       !follow(&hash->buckets[batch->position].first))
		batch->position++;
	if (batch->position >= bucket_count(hash))
		return -ENOENT;
	if (!bpf_trylock(&hash->lock))
		return -EBUSY;
	count = gather_chain(hash, &hash->buckets[batch->position], batch);
	bpf_unlock(&hash->lock);
	batch->position += count >= 0;
	return count;
}

#define SHARED_OPS                                                                                \
	.size = sizeof(struct hash), .destroy = hash_destroy, .read = hash_read,                  \
	.write = hash_write, .remove = hash_remove, .take = hash_take, .next_key = hash_next_key, \
	.gather = hash_gather, .update = hash_update, .delete = hash_delete, .walk = hash_walk
#define HASH_OPS                                                  \
	SHARED_OPS, .create = hash_create, .lookup = hash_lookup, \
		    .flags = BPF_F_NO_PREALLOC | BPF_F_RDONLY_PROG | BPF_F_WRONLY_PROG
#define LRU_OPS                                                 \
	SHARED_OPS, .create = lru_create, .lookup = lru_lookup, \
		    .flags = BPF_F_NO_COMMON_LRU | BPF_F_RDONLY_PROG | BPF_F_WRONLY_PROG

const struct bpf_map_ops bpf_hash_ops = { HASH_OPS };
const struct bpf_map_ops bpf_percpu_hash_ops = { HASH_OPS, .per_cpu = true };
const struct bpf_map_ops bpf_lru_hash_ops = { LRU_OPS };
const struct bpf_map_ops bpf_lru_percpu_hash_ops = { LRU_OPS, .per_cpu = true };
