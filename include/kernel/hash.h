/* Hashing that need not withstand an adversary. */
#ifndef KERNEL_HASH_H
#define KERNEL_HASH_H

#include <kernel/types.h>

/* 2^64 divided by the golden ratio. The upper bits of a product with it are well mixed. */
#define GOLDEN_RATIO 0x9e3779b97f4a7c15UL

/* FNV-1a: start from the basis, and add each byte. */
#define FNV_BASIS 0xcbf29ce484222325UL
#define FNV_PRIME 0x100000001b3UL

static inline u64 fnv_add(u64 hash, u64 value)
{
	return (hash ^ value) * FNV_PRIME;
}

#endif
