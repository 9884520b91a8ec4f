/* Counting bits. */
#ifndef LINUX_BITOPS_H
#define LINUX_BITOPS_H

#include <kernel/compiler.h>

#define hweight32(bits) ((unsigned int)__builtin_popcount(bits))
#define hweight64(bits) ((unsigned int)__builtin_popcountl(bits))

#endif
