/* Causes known page faults and allocations with tracing on, and prints the address involved. */
#define _GNU_SOURCE
#include "memory-check.h"

#include <sys/syscall.h>

int main(void)
{
	int on = open("/sys/kernel/tracing/tracing_on", O_WRONLY);
	volatile char *memory = map_anonymous(2 * PAGE, MAP_PRIVATE);

	CHECK(write(on, "1", 1) == 1);
	(void)memory[1];
	memory[2] = 1;
	CHECK(syscall(SYS_uname, memory + PAGE) == 0);
	CHECK(munmap(map_anonymous(PAGE, MAP_SHARED), PAGE) == 0);
	CHECK(munmap((char *)memory, 2 * PAGE) == 0);
	CHECK_FAILS(execl("/nowhere", "", NULL), ENOENT);
	CHECK(write(on, "0", 1) == 1);
	printf("%d %p\n", getpid(), memory);
	return 0;
}
