/* Translating a verified program to machine code. Each architecture defines this. */
#ifndef BPF_JIT_H
#define BPF_JIT_H

#include <bpf/helper.h>

/* It keeps a chain of frame pointers, so a stack can be walked through it. */
typedef uint64_t bpf_entry(const void *context);

/*
 * Gives the size of the code, or -ENOMEM. With NULL for `memory` it only measures. Otherwise it
 * writes the code there, to run at that same address, with its entry first.
 */
long bpf_jit(const struct bpf_code *code, bpf_helper_finder *helpers, void *memory);

#endif
