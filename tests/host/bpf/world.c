/* The mock kernel: maps, and helpers that use all the memory that their prototypes allow. */
#include "machine.h"
#include <errno.h>

#define FNV_PRIME 0x100000001b3UL
#define RANDOM_WORDS 8

struct world world;

#define SHAPE(map, kind, size, entries, ...)           \
	[map] = { .type = BPF_MAP_TYPE_##kind,         \
		  .key_size = 4,                       \
		  .value_size = size,                  \
		  .max_entries = entries,              \
		  .values = (char *)world.values[map], \
		  .stride = (size + 7) & ~7,           \
		  __VA_ARGS__ }

const struct bpf_map_shape mock_maps[MOCK_MAPS] = {
	SHAPE(MAP_GLOBALS, ARRAY, MOCK_VALUE_MAX, 1),
	SHAPE(MAP_CONSTANTS, ARRAY, 16, 1, .flags = BPF_F_RDONLY_PROG, .constant = true),
	SHAPE(MAP_ARRAY, ARRAY, 20, MOCK_ENTRIES),
	SHAPE(MAP_PER_CPU, PERCPU_ARRAY, 40, MOCK_ENTRIES, .cpu_stride = 40UL * MOCK_ENTRIES),
	SHAPE(MAP_HASH, HASH, 32, MOCK_ENTRIES),
	[MAP_RING] = { .type = BPF_MAP_TYPE_RINGBUF, .max_entries = 4096 },
};

static const char *type_name(uint32_t type)
{
	return type == TYPE_TASK ? "task_struct" : "pt_regs";
}

static const char *check_load(uint32_t type, uint32_t offset, uint32_t size, uint32_t *pointee)
{
	if (offset + size > (type == TYPE_TASK ? TASK_SIZE : REGS_SIZE))
		return "they are outside it";
	if (offset == TASK_PARENT && size == sizeof(uint64_t))
		*pointee = TYPE_TASK;
	return NULL;
}

const struct bpf_types mock_types = { TYPE_TASK, TYPE_REGS, type_name, check_load };

static uint64_t random_task(void)
{
	return random_below(3) ? (uintptr_t)world.tasks[random_below(MOCK_TASKS)]
			       : random_below(2) * random_number();
}

uint64_t random_number(void)
{
	static const uint8_t edges[] = { 7, 8, 15, 16, 31, 31, 32, 32, 63, 63 };
	uint64_t edge = (1ULL << edges[random_below(sizeof(edges))]) + random_below(5) - 2;

	switch (random_below(10)) {
	case 0:
		return (uint64_t)random_below(UINT32_MAX) << 32 | random_below(UINT32_MAX);
	case 1:
		return (uint64_t)random_below(UINT32_MAX) << 32 | random_below(8);
	case 2:
	case 3:
		return edge;
	case 4:
		return -edge;
	case 5:
		return -(uint64_t)random_below(5);
	case 6:
	case 7:
		return random_below(5);
	default:
		return random_below(42);
	}
}

/* The verifier may have relied on the constants, so they are the same in every world. */
void world_randomise(void)
{
	memset(&world, 0, sizeof(world));
	for (size_t i = 0; i < TRACE_COUNT(world.context); i++)
		world.context[i] = random_number();
	for (size_t map = 0; map < MAP_RING; map++)
		for (size_t i = 0; i < RANDOM_WORDS; i++)
			world.values[map][i] = random_number();
	for (size_t task = 0; task < MOCK_TASKS; task++)
		for (size_t i = 0; i < TASK_SIZE / 8; i++)
			world.tasks[task][i] =
				i == TASK_PARENT / 8 ? random_task() : random_number();
	world.context[TASK_ARGUMENT] = random_task();
	for (uint32_t key = 0; key < MOCK_ENTRIES; key++)
		world.keys[key] = key;
	world.values[MAP_CONSTANTS][0] = 0x80000000fffe0003;
	world.values[MAP_CONSTANTS][1] = 5;
	world.digest = random_below(UINT32_MAX);
	world.cpu = random_below(MOCK_CPUS);
}

static uint64_t absorb(uint64_t value)
{
	world.digest = (world.digest ^ value) * FNV_PRIME + 1;
	return world.digest ^= world.digest >> 29;
}

static uint64_t look_up(const struct bpf_map_shape *map, const void *key)
{
	uint32_t index;

	memcpy(&index, key, sizeof(index));
	if (map->type == BPF_MAP_TYPE_HASH || map->type == BPF_MAP_TYPE_PERCPU_HASH)
		index %= MOCK_ENTRIES + 1;
	if (index >= map->max_entries)
		return 0;
	return (uintptr_t)map->values + index * map->stride + world.cpu * map->cpu_stride;
}

static uint64_t reserve(uint64_t size)
{
	uint64_t start = world.ring_used;

	if (size >= MOCK_RING_SIZE - start || absorb(size) % 4 == 0)
		return 0;
	world.ring_used += (size + 7) & ~7UL;
	return (uintptr_t)world.ring + start;
}

static uint8_t *byte_at(uint64_t address)
{
	if (!address)
		abort();
	return (uint8_t *)address;
}

static void absorb_bytes(uint64_t address, uint64_t size)
{
	for (uint64_t i = 0; i < size; i++)
		absorb(*byte_at(address + i));
}

bool mock_turn(int32_t id, const uint64_t *arguments, uint32_t turn, uint64_t *passed)
{
	const struct bpf_map_shape *map = (const void *)arguments[0];

	if (id == BPF_FUNC_loop) {
		passed[0] = turn;
		passed[1] = arguments[2];
		return turn < (uint32_t)arguments[0] % (MOCK_ENTRIES + 1);
	}
	if (turn >= map->max_entries)
		return false;
	passed[0] = arguments[0];
	passed[1] = (uintptr_t)&world.keys[turn];
	passed[2] = look_up(map, &turn);
	passed[3] = arguments[2];
	return true;
}

/* The sanitizer would look for a signature before the compiled function. */
__attribute__((no_sanitize("undefined"))) static uint64_t call_back(int32_t id,
								    const uint64_t *arguments)
{
	bpf_helper_function *callback = (bpf_helper_function *)arguments[1];
	uint64_t passed[BPF_ARGUMENTS] = { 0 };
	uint32_t turns = 0;

	while (mock_turn(id, arguments, turns, passed)) {
		turns++;
		if (callback(passed[0], passed[1], passed[2], passed[3], passed[4]))
			break;
	}
	return turns;
}

/* Only the world and the stack are mapped. */
static uint64_t load_guarded(uint64_t address, uint64_t size)
{
	uint64_t value = 0, frame = (uintptr_t)__builtin_frame_address(0);

	if (address - (uintptr_t)&world <= sizeof(world) - size ||
	    address - frame < 2 * BPF_STACK_SIZE)
		memcpy(&value, (const void *)address, size);
	return value;
}

static uint64_t call_helper(int32_t id, const uint64_t *arguments)
{
	const struct bpf_helper *helper = bpf_helper_of(id);
	const struct bpf_map_shape *map = (const void *)arguments[0];
	uint64_t size = 0;

	if (id == BPF_FUNC_guarded_load)
		return load_guarded(arguments[0], arguments[1]);
	if (helper->arguments[1] == BPF_ARG_CALLBACK)
		return call_back(id, arguments);
	if (helper->result == BPF_RESULT_TASK || helper->result == BPF_RESULT_REGS)
		return (uintptr_t)world.tasks[absorb(id) % MOCK_TASKS];

	/* The JIT may inline these, so they leave no mark. */
	if (id == BPF_FUNC_map_lookup_elem)
		return look_up(map, (const void *)arguments[1]);
	if (id == BPF_FUNC_get_smp_processor_id)
		return world.cpu;

	if (id == BPF_FUNC_map_lookup_percpu_elem) {
		uint64_t own =
			arguments[2] < MOCK_CPUS ? look_up(map, (const void *)arguments[1]) : 0;

		return own ? own + (arguments[2] - world.cpu) * map->cpu_stride : 0;
	}

	for (int i = 0; i < BPF_ARGUMENTS && helper->arguments[i]; i++) {
		enum bpf_argument kind = helper->arguments[i];

		if (kind == BPF_ARG_KEY || kind == BPF_ARG_VALUE) {
			absorb_bytes(arguments[i],
				     kind == BPF_ARG_KEY ? map->key_size : map->value_size);
		} else if (kind == BPF_ARG_READ) {
			absorb_bytes(arguments[i], arguments[i + 1]);
		} else if (kind == BPF_ARG_WRITE) {
			size = arguments[i + 1];
			for (uint64_t at = 0; at < size; at++)
				*byte_at(arguments[i] + at) = absorb(at);
		} else if (kind == BPF_ARG_STRING) {
			absorb_bytes(arguments[i], strlen((const char *)byte_at(arguments[i])));
		} else {
			absorb(arguments[i]);
		}
	}
	if (helper->result == BPF_RESULT_RESERVATION_OR_NULL)
		return reserve(arguments[1]);
	if (helper->result == BPF_RESULT_LENGTH)
		return absorb(id) % 4 ? size - absorb(id) % (size + 1) : (uint64_t)-EFAULT;
	return absorb(id);
}

/* One or more of each shape of prototype. */
#define MOCKED(each)                                                                               \
	each(map_lookup_elem) each(map_update_elem) each(map_delete_elem) each(ktime_get_ns)       \
		each(get_smp_processor_id) each(get_current_comm) each(probe_read_kernel)          \
			each(probe_read_kernel_str) each(trace_vprintk) each(get_stack)            \
				each(ringbuf_output) each(ringbuf_reserve) each(ringbuf_submit)    \
					each(ringbuf_discard) each(loop) each(for_each_map_elem)   \
						each(get_current_task_btf) each(task_pt_regs)      \
							each(map_lookup_percpu_elem) each(strncmp) \
								each(snprintf)                     \
									each(get_attach_cookie)

/* The rest, which the generator does not call. */
#define ALSO_MOCKED(each)                                                                          \
	each(guarded_load) each(ktime_get_boot_ns) each(jiffies64) each(get_prandom_u32) each(     \
		get_numa_node_id) each(get_current_pid_tgid) each(get_current_uid_gid)             \
		each(get_current_task) each(probe_read) each(probe_read_user) each(probe_read_str) \
			each(probe_read_user_str) each(trace_printk) each(perf_event_output)       \
				each(get_stackid) each(ringbuf_query) each(ktime_get_tai_ns)       \
					each(get_func_ip) each(get_ns_current_pid_tgid)            \
						each(send_signal) each(send_signal_thread)         \
							each(current_task_under_cgroup)

/* Compiled code aligns its stack as the kernel does, which is less than the host needs. */
#define DEFINE_MOCK(name)                                                           \
	__attribute__((force_align_arg_pointer)) static uint64_t mock_##name(       \
		uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e)         \
	{                                                                           \
		return call_helper(BPF_FUNC_##name, (uint64_t[]){ a, b, c, d, e }); \
	}
#define LIST_MOCK(name) { BPF_FUNC_##name, mock_##name },
#define LIST_ID(name) BPF_FUNC_##name,

MOCKED(DEFINE_MOCK)
ALSO_MOCKED(DEFINE_MOCK)

static const struct {
	int32_t id;
	bpf_helper_function *function;
} mocks[] = { MOCKED(LIST_MOCK) ALSO_MOCKED(LIST_MOCK) };

bpf_helper_function *bpf_helper_function_of(int32_t id, enum bpf_prog_type type)
{
	(void)type;
	for (size_t i = 0; i < TRACE_COUNT(mocks); i++)
		if (mocks[i].id == id)
			return mocks[i].function;
	abort();
}

int32_t random_helper(void)
{
	static const int32_t ids[] = { MOCKED(LIST_ID) };

	return ids[random_below(TRACE_COUNT(ids))];
}
