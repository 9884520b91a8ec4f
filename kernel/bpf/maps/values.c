/* How the values of arrays and hashes lie in memory, and in a command's buffer. */
#include "../map.h"
#include <kernel/smp.h>
#include <kernel/string.h>

#define CACHE_LINE_SIZE 64

static size_t padded_size(const struct bpf_map *map)
{
	return ALIGN_UP((size_t)map->shape.value_size, sizeof(u64));
}

struct bpf_values bpf_values_layout(const struct bpf_map *map, u64 count)
{
	struct bpf_values layout = { .stride = padded_size(map), .size = padded_size(map) * count };

	if (map->ops->per_cpu) {
		layout.cpu_stride = ALIGN_UP(layout.size, CACHE_LINE_SIZE);
		layout.size = layout.cpu_stride * cpu_count;
	}
	return layout;
}

size_t bpf_values_size(const struct bpf_map *map)
{
	return map->ops->per_cpu ? padded_size(map) * cpu_count : map->shape.value_size;
}

void bpf_values_read(const struct bpf_map *map, void *buffer, const char *value, size_t cpu_stride)
{
	for (unsigned int cpu = 0; cpu < (cpu_stride ? cpu_count : 1); cpu++)
		memcpy((char *)buffer + cpu * padded_size(map), value + cpu * cpu_stride,
		       map->shape.value_size);
}

void bpf_values_write(const struct bpf_map *map, char *value, size_t cpu_stride, const void *buffer)
{
	for (unsigned int cpu = 0; cpu < (cpu_stride ? cpu_count : 1); cpu++)
		memcpy(value + cpu * cpu_stride, (const char *)buffer + cpu * padded_size(map),
		       map->shape.value_size);
}
