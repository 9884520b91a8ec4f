/* A loaded program. */
#ifndef KERNEL_BPF_PROGRAM_H
#define KERNEL_BPF_PROGRAM_H

#include "bpf.h"
#include "btf/object.h"
#include <bpf/jit.h>
#include <kernel/perf.h>
#include <kernel/symbols.h>

/* Where a TRACING program can be attached. All zero in any other. */
struct bpf_target {
	enum bpf_attach_type attach_type;
	u32 id;		  /* in the kernel's BTF */
	const char *name; /* of the function or the tracepoint */
};

/* Immutable once it has a descriptor, except that maps can be added. */
struct bpf_program {
	struct perf_runner runner;
	struct bpf_object object;
	struct bpf_code code; /* it holds the maps */
	struct bpf_target target;
	struct bpf_source source;
	u8 tag[BPF_TAG_SIZE];
	u64 loaded_ns;
	u32 uid;

	/* The machine code, as /proc/kallsyms and stacks show it. */
	struct symbol symbol;
	struct symbol_set symbols;
	char symbol_name[sizeof("bpf_prog__") + 2 * BPF_TAG_SIZE + BPF_OBJ_NAME_LEN];
};

static inline struct bpf_map *bpf_program_map(const struct bpf_program *program, u32 index)
{
	return container_of(program->code.maps[index], struct bpf_map, shape);
}

/* NULL if there is no memory to index the kernel's BTF. Context: task; may sleep. */
const struct bpf_types *bpf_kernel_types(void);

/* Then, from the target's type and id, finds its name and the program's arguments. */
int bpf_program_aim(struct bpf_program *program, struct trace_text *log);

/* Gives a verified program its machine code, its id and its symbol. */
int bpf_program_compile(struct bpf_program *program);

/* As in struct perf_programs. */
struct perf_runner *bpf_runner_get(int fd, enum bpf_prog_type type, size_t context_size);
void bpf_runner_put(struct perf_runner *runner);

#endif
