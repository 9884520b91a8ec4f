/* Opens a name that runs into an unmapped page before its NUL. */
#include "../../programs/check.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#define SIZE 4096
#define LENGTH 200

int main(void)
{
	char *page =
		mmap(NULL, 2 * SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(page != MAP_FAILED && !munmap(page + SIZE, SIZE));
	memset(page, 'x', SIZE);
	CHECK(open(page + SIZE - LENGTH, O_RDONLY) < 0);
	return 0;
}
