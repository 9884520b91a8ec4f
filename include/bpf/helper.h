/* The helpers' prototypes, which the verifier holds calls to. */
#ifndef BPF_HELPER_H
#define BPF_HELPER_H

#include <bpf/code.h>

enum bpf_argument {
	BPF_ARG_NONE,
	BPF_ARG_ANY,	 /* any initialised value */
	BPF_ARG_CONTEXT, /* the context, unmoved */
	BPF_ARG_MAP,	 /* one of `map_types` */
	BPF_ARG_KEY,	 /* readable memory of that map's key size */
	BPF_ARG_VALUE,	 /* readable memory of its value size */
	BPF_ARG_READ,	 /* readable memory of the size that follows; NULL if that is 0 */
	BPF_ARG_WRITE,	 /* the same, and the helper writes all of it, even when it fails */
	BPF_ARG_STRING,	 /* terminated, at a known place in a constant map */
	BPF_ARG_SIZE,	 /* not 0 */
	BPF_ARG_SIZE_OR_0,
	BPF_ARG_CONSTANT,    /* the size of a reservation */
	BPF_ARG_RESERVATION, /* unmoved; the call gives it back */
	BPF_ARG_CALLBACK,    /* a function of the program, which gets the next argument last */
	BPF_ARG_TASK,	     /* a typed pointer to a task, which may be bad as any other */
};

enum bpf_result {
	BPF_RESULT_NUMBER,
	BPF_RESULT_LENGTH, /* a negative errno, or at most the size argument */
	BPF_RESULT_NOTHING,
	BPF_RESULT_VALUE_OR_NULL,
	BPF_RESULT_RESERVATION_OR_NULL,
	BPF_RESULT_TASK, /* typed pointers */
	BPF_RESULT_REGS,
};

#define BPF_MAP_TYPE_BIT(type) (1U << BPF_MAP_TYPE_##type)

struct bpf_helper {
	const char *name; /* such as "bpf_map_lookup_elem" */
	enum bpf_result result;
	enum bpf_argument arguments[BPF_ARGUMENTS];
	uint32_t map_types;
	bool writes_map; /* refused for a map with BPF_F_RDONLY_PROG */
	bool gpl_only;
};

/* NULL for one that is unknown. */
const struct bpf_helper *bpf_helper_of(int32_t id);

typedef uint64_t bpf_helper_function(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);

/* No program can call this id. Given an address and a size, it loads a number, or else gives 0. */
#define BPF_FUNC_guarded_load 0

/* What a verified call runs. The kernel defines it, and the host's tests have their own. */
typedef bpf_helper_function *bpf_helper_finder(int32_t id, enum bpf_prog_type type);
bpf_helper_finder bpf_helper_function_of;

#endif
