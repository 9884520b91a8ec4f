#ifndef KERNEL_LICENCE_H
#define KERNEL_LICENCE_H

#include <kernel/compiler.h>

/* Accepts NULL. */
bool licence_is_gpl_compatible(const char *licence);

#endif
