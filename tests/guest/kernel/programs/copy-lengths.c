/* Copies to and from a program take a different path for each range of lengths. Try them all. */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096L
#define LONGEST 1200 /* past the length at which the bulk path begins */
#define GUARD 16

int main(void)
{
	int fd = open("/tmp/copy-lengths", O_RDWR | O_CREAT | O_TRUNC, 0600);
	char *map =
		mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *edge = map + PAGE, back[LONGEST + 2 * GUARD], expected[sizeof(back)];

	if (fd < 0 || map == MAP_FAILED || munmap(edge, PAGE))
		err(1, "setting up");
	for (long i = 0; i < PAGE; i++)
		map[i] = (char)(1 + i % 251);
	for (long length = 1; length <= LONGEST; length++) {
		memset(back, 0, sizeof(back));
		memset(expected, 0, sizeof(expected));
		memcpy(expected + GUARD, edge - length, length);
		if (pwrite(fd, edge - length, length, 0) != length ||
		    pread(fd, back + GUARD, length, 0) != length ||
		    memcmp(back, expected, sizeof(back)) != 0)
			errx(1, "%ld bytes did not come back as they were", length);
		if (pwrite(fd, edge - length + 1, length, 0) == length ||
		    pread(fd, edge - length + 1, length, 0) == length)
			errx(1, "%ld bytes reached past the mapping", length);
	}
	puts("ok");
	return 0;
}
