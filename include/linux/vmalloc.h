/* Virtually contiguous memory, which is always zeroed. */
#ifndef LINUX_VMALLOC_H
#define LINUX_VMALLOC_H

#include <kernel/vmalloc.h>

#define vzalloc vmalloc

#endif
