/* BTF as an object of bpf(2), and what maps and programs keep of it. */
#ifndef KERNEL_BPF_BTF_OBJECT_H
#define KERNEL_BPF_BTF_OBJECT_H

#include "../bpf.h"
#include <kernel/btf.h>

/* A program's BTF. Immutable. */
struct bpf_btf {
	struct bpf_object object;
	struct btf btf;
};

long bpf_btf_load(const struct bpf_call *call);

/* Gives a reference, or an ERR_PTR. The kernel's own BTF is refused. */
struct bpf_btf *bpf_btf_from_fd(int fd);

/* Checks the types that the request gives to keys and values, if any, and notes them in the map. */
int bpf_map_take_types(struct bpf_map *map, const struct bpf_map_create_attr *attr);

/* Where a program came from. All is zero if its loader did not say. Immutable once loaded. */
struct bpf_source {
	struct bpf_btf *btf; /* held */
	struct bpf_func_info *functions;
	struct bpf_line_info *lines; /* in the order of the instructions */
	u32 function_count, line_count;
};

/* Free it whatever the result. */
int bpf_source_read(struct bpf_source *source, const struct bpf_load_attr *attr,
		    struct trace_text *log);
void bpf_source_free(struct bpf_source *source);

/* Whether it describes this code, which is verified. */
int bpf_source_check(const struct bpf_source *source, const struct bpf_code *code,
		     struct trace_text *log);

/* Writes the line that an instruction came from, if that is known. */
void bpf_source_put_line(const struct bpf_source *source, u32 at, struct trace_text *log);

#endif
