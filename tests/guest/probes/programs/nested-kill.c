/* Calls kill(2) from DEPTH nested frames, and prints its PID and their return address. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static void *return_address;

__attribute__((noipa, optimize("no-omit-frame-pointer", "no-shrink-wrap"))) static void
descend(int depth)
{
	long number = SYS_kill;

	return_address = __builtin_return_address(0);
	if (depth)
		descend(depth - 1);
	else
		__asm__ volatile("syscall"
				 : "+a"(number)
				 : "D"(0), "S"(0)
				 : "rcx", "r11", "memory");
	__asm__ volatile("" : : "r"(__builtin_frame_address(0))); /* no tail call */
}

int main(int argc, char **argv)
{
	descend(argc > 1 ? atoi(argv[1]) : 0);
	printf("%d %016lx\n", getpid(), (unsigned long)return_address);
	return 0;
}
