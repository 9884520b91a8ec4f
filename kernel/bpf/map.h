/* What every kind of map shares. */
#ifndef KERNEL_BPF_MAP_H
#define KERNEL_BPF_MAP_H

#include "bpf.h"
#include <bpf/helper.h>

/* A program's pass over a map. */
struct bpf_walk {
	bpf_helper_function *callback;
	u64 word; /* the callback's last argument */
	long result;
};

/* Whether to go on. The callback may change the map. Context: probe, holding no lock. */
bool bpf_walk_visit(struct bpf_walk *walk, struct bpf_map *map, const void *key, void *value);

/* A command's pass over a map, a group of elements at a time. */
struct bpf_batch {
	u32 position; /* 0 at the start */
	u32 room;     /* in elements */
	char *keys, *values;
	bool removes; /* only for a kind that has `take` */
};

/*
 * Keys and values are in kernel memory. Only `size` and `create` are required: a command
 * without its operation gives -ENOTSUPP, as on Linux.
 */
struct bpf_map_ops {
	size_t size;  /* of the kind's structure, which starts with a struct bpf_map */
	u32 flags;    /* those that it takes, beyond BPF_F_RDONLY and BPF_F_WRONLY */
	bool per_cpu; /* a command's value is every CPU's, each padded to 8 bytes */

	/*
	 * Context: task; may sleep. The structure is zeroed, but for the shape's type, sizes and
	 * flags, which `create` checks. `destroy` follows even if it fails, and leaves the
	 * structure.
	 */
	int (*create)(struct bpf_map *map);
	void (*destroy)(struct bpf_map *map);

	/* The commands. Context: task; may sleep. `key` is NULL to ask for the first. */
	int (*read)(struct bpf_map *map, const void *key, void *value);
	int (*write)(struct bpf_map *map, const void *key, const void *value, u64 flags);
	int (*remove)(struct bpf_map *map, const void *key);
	int (*take)(struct bpf_map *map, const void *key, void *value); /* reads and removes */
	int (*next_key)(struct bpf_map *map, const void *key, void *next);

	/* Copies the next group, and gives its size; or -ENOSPC, or -ENOENT at the end. */
	long (*gather)(struct bpf_map *map, struct bpf_batch *batch);

	/* As a file's. The object lives as long as the map. */
	struct vm_object *(*mmap)(struct bpf_map *map, struct map_request *request);
	unsigned (*poll)(struct bpf_map *map, struct poll_table *table);

	/* The helpers, on this CPU's value. Context: probe. */
	void *(*lookup)(struct bpf_map *map, const void *key);
	long (*update)(struct bpf_map *map, const void *key, const void *value, u64 flags);
	long (*delete)(struct bpf_map *map, const void *key);
	void (*walk)(struct bpf_map *map, struct bpf_walk *walk);
};

extern const struct bpf_map_ops bpf_array_ops, bpf_percpu_array_ops, bpf_hash_ops,
	bpf_percpu_hash_ops, bpf_lru_hash_ops, bpf_lru_percpu_hash_ops, bpf_cgroup_array_ops,
	bpf_ringbuf_ops, bpf_perf_array_ops, bpf_stack_trace_ops;

/* Of one CPU's value in a per-CPU map. */
#define BPF_PER_CPU_VALUE_MAX (32 * KiB)

/* Values of `map` for `count` elements, in one block for each CPU if they are per CPU. */
struct bpf_values {
	size_t stride, cpu_stride; /* the second is 0 unless they are per CPU */
	size_t size;
};

struct bpf_values bpf_values_layout(const struct bpf_map *map, u64 count);

/* Of an element in a command's buffer. */
size_t bpf_values_size(const struct bpf_map *map);

/* Between a command's buffer and an element, of which `value` is CPU 0's. */
void bpf_values_read(const struct bpf_map *map, void *buffer, const char *value, size_t cpu_stride);
void bpf_values_write(const struct bpf_map *map, char *value, size_t cpu_stride,
		      const void *buffer);

/* Gives a reference to a map's file, or an ERR_PTR. */
struct file *bpf_map_file(int fd);

/* Carries out a command on one element, for a caller that has the right to. */
int bpf_map_transfer(struct bpf_map *map, const struct bpf_call *call);

/* The map that a helper's argument stands for. */
static inline struct bpf_map *bpf_map_of(u64 argument)
{
	return container_of((struct bpf_map_shape *)argument, struct bpf_map, shape);
}

/* A `next_key` for a map whose keys are the u32s below max_entries. */
int bpf_map_next_index(struct bpf_map *map, const void *key, void *next);

bpf_helper_function bpf_map_lookup_elem, bpf_map_lookup_percpu_elem, bpf_map_update_elem,
	bpf_map_delete_elem;

#endif
