/* A program once it is verified: its machine code, what can be asked of it, and its end. */
#include "program.h"
#include <arch/paging.h>
#include <kernel/hash.h>
#include <kernel/init.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/task.h>
#include <kernel/vmalloc.h>

/* The tag is the same for the same instructions, whichever descriptors their maps had. */
static void name_symbol(struct bpf_program *program)
{
	const u8 *bytes = (const u8 *)program->code.insns;
	const char *name = program->object.name;
	u64 hash = FNV_BASIS, big_endian;

	for (size_t i = 0; i < program->code.count * sizeof(struct bpf_insn); i++)
		hash = fnv_add(hash, bytes[i]);
	big_endian = __builtin_bswap64(hash);
	memcpy(program->tag, &big_endian, sizeof(program->tag));
	snprintf(program->symbol_name, sizeof(program->symbol_name), "bpf_prog_%016lx%s%s", hash,
		 *name ? "_" : "", name);
}

static void announce(struct bpf_program *program, bool loaded)
{
	perf_program_changed(&(struct perf_program){ program->object.id, program->tag,
						     program->symbol.address, program->symbol.size,
						     program->symbol_name },
			     loaded);
}

int bpf_program_compile(struct bpf_program *program)
{
	long size = bpf_jit(&program->code, bpf_helper_function_of, NULL);
	void *memory = size < 0 ? NULL : vmalloc_code(size);

	if (!memory || bpf_jit(&program->code, bpf_helper_function_of, memory) != size) {
		vfree_code(memory);
		return -ENOMEM;
	}
	vmalloc_protect(memory, PAGE_ALIGN(size), MAPPING_READ | MAPPING_EXEC);
	program->runner.entry = memory;
	program->loaded_ns = clock_ns();
	program->uid = current->cred->uid.val;

	name_symbol(program);
	program->symbol = (struct symbol){ (unsigned long)memory, size, 0, 't' };
	program->symbols =
		(struct symbol_set){ &program->symbol, 1, program->symbol_name, .module = "bpf" };
	trace_port_lock();
	symbols_add(&program->symbols);
	trace_port_unlock();
	bpf_object_publish(&program->object);
	announce(program, true);
	return 0;
}

static void destroy(struct bpf_object *object)
{
	struct bpf_program *program = container_of(object, struct bpf_program, object);

	if (program->runner.entry) {
		announce(program, false);
		trace_port_lock();
		symbols_remove(&program->symbols);
		trace_port_unlock();
		vfree_code(program->runner.entry);
	}
	for (u32 i = 0; i < program->code.map_count; i++)
		bpf_object_put(&bpf_program_map(program, i)->object);
	bpf_source_free(&program->source);
	kfree(program->code.insns);
	kfree(program);
}

/* Copies as many items as the caller has room for, and tells it how many there are. */
static int give(u64 destination, u32 *count, const void *items, u32 available, size_t size)
{
	u32 room = *count;

	*count = available;
	return destination ? copy_to_user((void __user *)destination, items,
					  min(room, available) * size)
			   : 0;
}

/* All of a program's functions are one symbol, and perf expects one function for each symbol. */
static int describe_source(const struct bpf_source *source, struct bpf_prog_info *info)
{
	info->btf_id = source->btf ? source->btf->object.id : 0;
	info->func_info_rec_size = source->function_count ? sizeof(*source->functions) : 0;
	info->line_info_rec_size = source->line_count ? sizeof(*source->lines) : 0;
	info->nr_jited_line_info = 0;
	return give(info->func_info, &info->nr_func_info, source->functions,
		    min(source->function_count, 1U), sizeof(*source->functions)) ||
	       give(info->line_info, &info->nr_line_info, source->lines, source->line_count,
		    sizeof(*source->lines));
}

static int describe(struct bpf_object *object, void *bytes)
{
	struct bpf_program *program = container_of(object, struct bpf_program, object);
	const struct bpf_code *code = &program->code;
	struct bpf_prog_info *info = bytes;
	u32 map_ids[BPF_MAPS_MAX], map_count = __atomic_load_n(&code->map_count, __ATOMIC_ACQUIRE);

	info->type = code->type;
	info->id = object->id;
	memcpy(info->tag, program->tag, sizeof(info->tag));
	memcpy(info->name, object->name, sizeof(info->name));
	info->load_time = program->loaded_ns;
	info->created_by_uid = program->uid;
	info->gpl_compatible = code->gpl_compatible;
	info->recursion_misses = READ_ONCE(program->runner.skipped);
	info->verified_insns = code->steps;
	info->attach_btf_id = program->target.id;
	for (u32 i = 0; i < map_count; i++)
		map_ids[i] = bpf_program_map(program, i)->object.id;

	if (describe_source(&program->source, info) ||
	    give(info->map_ids, &info->nr_map_ids, map_ids, map_count, sizeof(u32)) ||
	    give(info->jited_prog_insns, &info->jited_prog_len, program->runner.entry,
		 program->symbol.size, 1) ||
	    give(info->xlated_prog_insns, &info->xlated_prog_len, code->insns,
		 code->count * sizeof(*code->insns), 1) ||
	    give(info->jited_ksyms, &info->nr_jited_ksyms, &program->symbol.address, 1,
		 sizeof(u64)) ||
	    give(info->jited_func_lens, &info->nr_jited_func_lens, &program->symbol.size, 1,
		 sizeof(u32)))
		return -EFAULT;
	return give(info->prog_tags, &info->nr_prog_tags, program->tag, 1, sizeof(program->tag));
}

static const struct file_ops program_file_ops = { .release = bpf_object_release };

const struct bpf_object_kind bpf_program_kind = {
	.file_name = "anon_inode:bpf-prog",
	.file_ops = &program_file_ops,
	.destroy = destroy,
	.describe = describe,
	.info_size = sizeof(struct bpf_prog_info),
};

static int check_runner(struct perf_runner *runner, enum bpf_prog_type type, size_t context_size)
{
	const struct bpf_code *code = &container_of(runner, struct bpf_program, runner)->code;

	if (code->type != type)
		return -EINVAL;
	return code->context_used <= context_size ? 0 : -EACCES;
}

struct perf_runner *bpf_runner_get(int fd, enum bpf_prog_type type, size_t context_size)
{
	struct bpf_object *object = bpf_object_from_fd(fd, &bpf_program_kind);
	struct bpf_program *program = container_of(object, struct bpf_program, object);
	int err;

	if (IS_ERR(object))
		return ERR_CAST(object);
	err = check_runner(&program->runner, type, context_size);
	if (!err)
		return &program->runner;
	bpf_object_put(object);
	return ERR_PTR(err);
}

void bpf_runner_put(struct perf_runner *runner)
{
	bpf_object_put(&container_of(runner, struct bpf_program, runner)->object);
}

static int offer_programs(void)
{
	static const struct perf_programs programs = { bpf_runner_get, check_runner,
						       bpf_runner_put };

	perf_programs = &programs;
	return 0;
}
initcall(offer_programs);
