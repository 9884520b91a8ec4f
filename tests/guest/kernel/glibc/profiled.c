/* Built with -pg: spends a fifth of a second of CPU time in one function. */
#include <time.h>

static __attribute__((noinline)) void burn(void)
{
	for (volatile int i = 0; i < 1000000; i++)
		continue;
}

int main(void)
{
	while (clock() < CLOCKS_PER_SEC / 5)
		burn();
	return 0;
}
