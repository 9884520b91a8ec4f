/* How much memory files in RAM hold, and how much more they may. Sizes are in bytes. */
#ifndef KERNEL_FILE_SPACE_H
#define KERNEL_FILE_SPACE_H

#include <kernel/types.h>

/*
 * From now on, files may grow by half of the memory that is free, and root's writes may take a
 * quarter more. The rest is kept for programs and trace buffers.
 */
void file_space_set_limits(void);

size_t file_space_used(void);
size_t file_space_left(bool for_root);

/* Whether the current task may store one more page, or one more name. */
bool file_space_has_room(void);

/* A negative amount gives space back. */
void file_space_charge(long bytes);

#endif
