/*
 * The limit on what files in RAM may hold: their pages, and the heap that their inodes and names
 * take. All filesystems share it, since they share the memory.
 *
 * Callers ask first and charge afterwards, so each writer may overshoot by one page or one name.
 */
#include "alloc.h"

#include <kernel/file_space.h>
#include <kernel/task.h>

static size_t used;				    /* atomic */
static size_t root_limit = ~0UL, user_limit = ~0UL; /* immutable once programs run */

void file_space_set_limits(void)
{
	size_t free = page_free_count() * PAGE_SIZE;

	root_limit = file_space_used() + free / 4 * 3;
	user_limit = file_space_used() + free / 2;
}

size_t file_space_used(void)
{
	return __atomic_load_n(&used, __ATOMIC_RELAXED);
}

size_t file_space_left(bool for_root)
{
	size_t limit = for_root ? root_limit : user_limit;

	return min(limit - min(limit, file_space_used()), page_spare_count() * PAGE_SIZE);
}

bool file_space_has_room(void)
{
	return file_space_left(false) >= PAGE_SIZE ||
	       (file_space_left(true) >= PAGE_SIZE && capable(CAP_SYS_RESOURCE));
}

void file_space_charge(long bytes)
{
	__atomic_add_fetch(&used, bytes, __ATOMIC_RELAXED);
}
